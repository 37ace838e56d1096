"""A small training step in PyTorch.

count: twice runs one step under torch.profiler and prints its number of kernels, and then runs one without.
marked: runs the same step in an NVTX range named "step".
reserved: prints the bytes that PyTorch's allocator has taken from CUDA.
timed REQUESTS ANSWERS: for each line of the first file, a processor's number, writes the nanoseconds of a step to the second.
"""
import os
import sys
import time

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(256, 4, 512, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 2, enable_nested_tensor=False).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
batch = torch.randn(16, 64, 256, device="cuda")


def steps(count):
    for _ in range(count):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.cuda.synchronize()


steps(20)
if sys.argv[1] == "count":
    for _ in range(2):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            steps(1)
        on_device = [e.name for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
        print("kernels", sum(not name.startswith(("Memcpy", "Memset")) for name in on_device))
        steps(1)
elif sys.argv[1] == "marked":
    with torch.cuda.nvtx.range("step"):
        steps(1)
elif sys.argv[1] == "reserved":
    print("reserved", torch.cuda.memory_reserved())
else:
    with open(sys.argv[2]) as requests, open(sys.argv[3], "w") as answers:
        for processor in requests:
            os.sched_setaffinity(0, {int(processor)})
            start = time.perf_counter_ns()
            steps(40)
            print((time.perf_counter_ns() - start) / 40, file=answers, flush=True)
