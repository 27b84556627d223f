// A product of square matrices, in tiles of 16 by 16.
__kernel void matmul(__global const float *a, __global const float *b, __global float *c, int n) {
    __local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// The sum of each cell of a square grid and its four neighbours. The edge is copied.
__kernel void stencil(__global const float *x, __global float *y, int n) {
    int column = get_global_id(0), row = get_global_id(1), i = row * n + column;
    bool inside = column > 0 && row > 0 && column < n - 1 && row < n - 1;
    y[i] = inside ? x[i] + x[i - 1] + x[i + 1] + x[i - n] + x[i + n] : x[i];
}
