// A kernel that launches a kernel.
extern "C" __global__ void child() {}
extern "C" __global__ void parent() {
    child<<<1, 1>>>();
}

int main() {
    parent<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
