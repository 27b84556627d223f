// A file as projects write them: standard and toolkit headers, templates, a launcher and `main`.
#include <algorithm>
#include <cstdio>
#include <vector>

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace cg = cooperative_groups;

template <class Join> __device__ float across_warp(float value, Join join) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    for (int step = 16; step; step /= 2) value = join(value, warp.shfl_xor(value, step));
    return value;
}

// One warp for each row.
template <class T> __global__ void softmax(T *out, const T *in, int columns) {
    in += blockIdx.x * columns;
    out += blockIdx.x * columns;
    float most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < columns; i += 32) most = fmaxf(most, in[i]);
    most = across_warp(most, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < columns; i += 32) sum += expf(float(in[i]) - most);
    sum = across_warp(sum, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < columns; i += 32) out[i] = expf(float(in[i]) - most) / sum;
}

template <int TILE> __global__ void matmul(float *c, const float *a, const float *b, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; ++k) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

template <class T> T *on_device(const std::vector<T> &values) {
    T *copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

int main() {
    constexpr int n = 64;
    std::vector<float> values(n * n, 1);
    float *a = on_device(values), *c = on_device(values);
    half *halves = on_device(std::vector<half>(n * n, half(1)));
    matmul<8><<<dim3(n / 8, n / 8), dim3(8, 8)>>>(c, a, a, n);
    matmul<16><<<dim3(n / 16, n / 16), dim3(16, 16)>>>(c, a, a, n);
    softmax<<<n, 32>>>(halves, halves, n);
    softmax<<<n, 32>>>(a, c, n);
    cudaMemcpy(values.data(), a, values.size() * sizeof(float), cudaMemcpyDeviceToHost);
    std::printf("%g\n", *std::max_element(values.begin(), values.end()));
}
