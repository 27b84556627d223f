// initcheck is told to skip this kernel, so what it writes still counts as unwritten.
extern "C" __global__ void kernelgate_copy_unwatched(char *to, const char *from, size_t count) {
    const size_t step = size_t(gridDim.x) * blockDim.x;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) to[i] = from[i];
}
