#include "precision.h"

#define TILE (GROUP >= 64 ? 8 : GROUP >= 16 ? 4 : GROUP >= 4 ? 2 : 1)

// Zero outside the matrix, so that partial tiles need no loop of their own.
ACC element(__global const T *matrix, int row, int column, int rows, int columns, int transposed)
{
    if (row >= rows || column >= columns)
        return 0;
    return (ACC)matrix[transposed ? column * rows + row : row * columns + column];
}

// c (m by n) = a (m by k) times b (k by n). A group computes one tile of c, and dimension 2 is
// the batch. A batch stride of 0 shares that operand.
__kernel void matmul(__global const T *a, __global const T *b, __global T *c, int m, int k, int n,
                     int a_transposed, int b_transposed, int a_stride, int b_stride)
{
    __local ACC a_tile[TILE][TILE];
    __local ACC b_tile[TILE][TILE + 1]; // padded against bank conflicts
    int x = get_local_id(0);
    int y = get_local_id(1);
    int column = get_global_id(0);
    int row = get_global_id(1);
    int batch = get_global_id(2);

    ACC sum = 0;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = element(a + batch * a_stride, row, start + x, m, k, a_transposed);
        b_tile[y][x] = element(b + batch * b_stride, start + y, column, k, n, b_transposed);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[(batch * m + row) * n + column] = (T)sum;
}
