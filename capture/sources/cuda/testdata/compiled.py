"""Launches a Triton kernel three times and a CuPy kernel twice. Both go straight to the driver."""
import cupy
import torch
import triton
import triton.language as tl


@triton.jit
def triton_double(values, BLOCK: tl.constexpr):
    places = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, 2 * tl.load(places))


values = torch.ones(4096, device="cuda")
for _ in range(3):
    triton_double[(4,)](values, BLOCK=1024, num_warps=4)

increment = cupy.RawKernel('extern "C" __global__ void cupy_increment(float *v) { v[threadIdx.x] += 1; }', "cupy_increment")
for _ in range(2):
    increment((1,), (64,), (cupy.asarray(values),))
print("value", int(values[0]))
