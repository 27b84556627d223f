// It has host code, so it builds only where NVIDIA's headers and the C++ library's are installed.
#include <cuda_runtime.h>
#include <vector>

__global__ void reverse(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    // A __syncthreads() is missing here.
    out[threadIdx.x] = tile[63 - threadIdx.x];
}

void reverse_into(std::vector<int> &result, int *out) {
    reverse<<<1, 64>>>(out);
    cudaMemcpy(result.data(), out, 64 * sizeof(int), cudaMemcpyDeviceToHost);
}
