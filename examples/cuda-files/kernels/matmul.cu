// c = a b, for row-major a (m by k) and b (k by n) in half. A block is TILE by TILE threads.
#include <cuda_fp16.h>

extern "C" __global__ void matmul(const half *a, const half *b, float *c, int m, int n, int k) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? __half2float(a[row * k + start + x]) : 0;
        b_tile[y][x] = column < n && start + y < k ? __half2float(b[(start + y) * n + column]) : 0;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; ++i) sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
