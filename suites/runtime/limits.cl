// Mirrors a row through local memory. One group a row, of any shape; groups lie along any axis.

__kernel void reverse_rows(__global const uint *x, __global uint *out, __local uint *row,
                           int columns)
{
    int items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    int me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
           + get_local_id(0);
    int first = (get_group_id(0) + get_group_id(1) + get_group_id(2)) * columns;

    for (int column = me; column < columns; column += items)
        row[column] = x[first + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = me; column < columns; column += items)
        out[first + column] = row[columns - 1 - column];
}
