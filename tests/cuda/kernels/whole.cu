// A program with host code, which NVRTC refuses.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <stdio.h>

namespace {
__global__ void __launch_bounds__(64) ramp(float *y, int step) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x * step;
    __syncthreads();
    y[threadIdx.x] = tile[63 - threadIdx.x];
}
}  // namespace

template <int N> __global__ void fill(int *y) { *y = N; }

int main() {
    cublasHandle_t handle;
    cublasCreate(&handle);
    ramp<<<1, 64>>>(nullptr, 1);
    fill<7><<<1, 1>>>(nullptr);
    puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
