// A mixed-precision product: tiles of half in local memory, and a float accumulator.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TILE (GROUP >= 64 ? 8 : GROUP >= 16 ? 4 : GROUP >= 4 ? 2 : 1)

// a is rows x depth and b is depth x columns. A group of TILE x TILE makes one tile of the
// product, and stores it both as it is and rounded to half.
__kernel void mixed_matmul(__global const half *a, __global const half *b, __global float *out,
                           __global half *rounded, int rows, int depth, int columns)
{
    __local half a_tile[TILE][TILE];
    __local half b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);

    float total = 0.0f;
    for (int start = 0; start < depth; start += TILE) {
        bool in_a = row < rows && start + x < depth;
        bool in_b = start + y < depth && column < columns;
        a_tile[y][x] = in_a ? a[row * depth + start + x] : (half)0;
        b_tile[y][x] = in_b ? b[(start + y) * columns + column] : (half)0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            total += (float)a_tile[y][k] * (float)b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns) {
        out[row * columns + column] = total;
        rounded[row * columns + column] = (half)total;
    }
}
