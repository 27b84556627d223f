#include "reduce.h"

#include <stdexcept>

constexpr int BLOCK = 256;

__global__ void add_up(const int *values, int count, int *total) {
    __shared__ int partial[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    partial[t] = i < count ? values[i] : 0;
    __syncthreads();
    for (int step = BLOCK / 2; step > 0; step /= 2) {
        if (t < step)
            partial[t] += partial[t + step];
        __syncthreads();  // Take this one out.
    }
    if (t == 0)
        atomicAdd(total, partial[0]);
}

static void check(cudaError_t error) {
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

int sum(const std::vector<int> &values) {
    if (values.empty())
        return 0;
    int count = values.size(), result, *input, *total;
    check(cudaMalloc(&input, count * sizeof(int)));
    check(cudaMalloc(&total, sizeof(int)));
    check(cudaMemcpy(input, values.data(), count * sizeof(int), cudaMemcpyHostToDevice));
    check(cudaMemset(total, 0, sizeof(int)));
    add_up<<<(count + BLOCK - 1) / BLOCK, BLOCK>>>(input, count, total);
    check(cudaGetLastError());
    check(cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost));
    check(cudaFree(input));
    check(cudaFree(total));
    return result;
}
