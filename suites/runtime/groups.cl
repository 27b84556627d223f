// Work-items of a group working together, through local memory and barriers.

// Local memory ------------------------------------------------------------------------------------

#if GROUP >= 64
#define TILE 8
#else
#define TILE 1
#endif

// A two-dimensional array in local memory, written by rows and read by columns.
__kernel void transpose(__global const T *x, __global T *out, int rows, int columns)
{
    __local T tile[TILE][TILE + 1];
    int across = get_local_id(0);
    int down = get_local_id(1);
    int left = get_group_id(0) * TILE;
    int top = get_group_id(1) * TILE;

    if (top + down < rows && left + across < columns)
        tile[down][across] = x[(top + down) * columns + left + across];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + down < columns && top + across < rows)
        out[(left + down) * rows + top + across] = tile[across][down];
}

// Two arrays sized by the host and one by the kernel, of three widths. None may overlap another,
// and the odd size of `bytes` must not misalign `longs`.
__kernel void separate_arrays(__global const T *x, __global T *out,
                              __local uchar *bytes, __local ulong *longs)
{
    __local T words[GROUP];
    int me = get_local_id(0);
    int i = get_global_id(0);

    bytes[me] = (uchar)(x[i] >> 8);
    longs[me] = (ulong)x[i] << 16;
    words[me] = ~x[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    int mirror = GROUP - 1 - me;
    out[3 * i] = bytes[mirror];
    out[3 * i + 1] = (T)(longs[mirror] >> 16);
    out[3 * i + 2] = words[mirror];
}

// Barriers ----------------------------------------------------------------------------------------

// In a loop in which fewer work-items take part each time. One group a row.
__kernel void tree_sum(__global const T *x, __global T *sums, int columns)
{
    __local T tile[GROUP];
    int me = get_local_id(0);
    int row = get_global_id(1);

    T sum = 0;
    for (int column = me; column < columns; column += GROUP)
        sum += x[row * columns + column];
    tile[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (me < stride)
            tile[me] += tile[me + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0)
        sums[row] = tile[0];
}

// Leaves the running sums of the group's values in `tile`.
void scan_group(__local T *tile, T value)
{
    int me = get_local_id(0);
    tile[me] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 1; reach < GROUP; reach *= 2) {
        T earlier = me >= reach ? tile[me - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[me] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// In a helper function, called from a loop whose length is known only at run time, with a private
// value that lives across all of it. One group a row.
__kernel void running_sum(__global const T *x, __global T *out, int columns)
{
    __local T tile[GROUP];
    int me = get_local_id(0);
    int row = get_global_id(1);

    T carry = 0;
    for (int start = 0; start < columns; start += GROUP) {
        int column = start + me;
        scan_group(tile, column < columns ? x[row * columns + column] : 0);
        if (column < columns)
            out[row * columns + column] = carry + tile[me];
        carry += tile[GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Ordering global memory: each work-item reads what others wrote. One group a row.
__kernel void reverse_rows(__global const T *x, __global T *scratch, __global T *out, int columns)
{
    int me = get_local_id(0);
    int first = get_global_id(1) * columns;

    for (int column = me; column < columns; column += GROUP)
        scratch[first + column] = x[first + column];
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int column = me; column < columns; column += GROUP)
        out[first + column] = scratch[first + columns - 1 - column];
}

// A barrier in a branch that a whole group takes or leaves: odd rows are mirrored, and even rows
// copied. One group a row. Rows are `pitch` apart, so that a work-item which runs a loop that it
// should skip stays inside the buffers.
__kernel void reverse_odd_rows(__global const T *x, __global T *scratch, __global T *out,
                               int columns, int pitch)
{
    int me = get_local_id(0);
    int row = get_group_id(1);
    int first = row * pitch;

    if (row % 2 == 1) {
        for (int column = me; column < columns; column += GROUP)
            scratch[first + column] = x[first + column];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int column = me; column < columns; column += GROUP)
            out[first + column] = scratch[first + columns - 1 - column];
    } else {
        for (int column = me; column < columns; column += GROUP)
            out[first + column] = x[first + column];
    }
}
