#include "parts.h"

__constant__ int offset;
// main.cu has a variable and a kernel of these names too.
static __device__ int own = 100;
static __global__ void read_own(int *out) { *out = own; }

__device__ int scaled(int x) { return FACTOR * x + offset; }

void set_offset(int value) { cudaMemcpyToSymbol(offset, &value, sizeof value); }

int launch_from_library() {
    int *out;
    cudaMallocManaged(&out, sizeof *out);
    read_own<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    return *out;
}
