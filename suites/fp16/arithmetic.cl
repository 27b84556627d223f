// Arithmetic in half, which needs the fp16 gate.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// One pass of a tree: each group turns 2 * GROUP values of a row into one.
__kernel void partial_sums(__global const half *x, __global half *sums, int columns)
{
    __local half tile[GROUP];
    int me = get_local_id(0);
    int row = get_global_id(1);
    int first = get_group_id(0) * 2 * GROUP + me;
    int second = first + GROUP;

    half sum = (half)0;
    if (first < columns)
        sum = x[row * columns + first];
    if (second < columns)
        sum += x[row * columns + second];
    tile[me] = sum;

    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < stride)
            tile[me] += tile[me + stride];
    }
    if (me == 0)
        sums[row * get_num_groups(0) + get_group_id(0)] = tile[0];
}

// Half in and out, float between. One group a row.
__kernel void row_sum_in_float(__global const half *x, __global half *sums, int columns)
{
    __local float tile[GROUP];
    int me = get_local_id(0);
    int row = get_global_id(1);

    float total = 0.0f;
    for (int column = me; column < columns; column += GROUP)
        total += (float)x[row * columns + column];
    tile[me] = total;

    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < stride)
            tile[me] += tile[me + stride];
    }
    if (me == 0)
        sums[row] = (half)tile[0];
}

// A work-item adds a packed pair, or the last value if n is odd.
__kernel void add_half2(__global const half *a, __global const half *b, __global half *out, int n)
{
    int pair = get_global_id(0);
    if (2 * pair + 1 < n) {
        half2 left = ((__global const half2 *)a)[pair];
        half2 right = ((__global const half2 *)b)[pair];
        ((__global half2 *)out)[pair] = left + right;
    } else if (2 * pair < n) {
        out[n - 1] = a[n - 1] + b[n - 1];
    }
}

__kernel void mixed_multiply_add(__global const half *a, __global const half *b,
                                 __global const float *c, __global float *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = (float)a[i] * (float)b[i] + c[i];
}
