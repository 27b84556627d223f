// Prefix sums of each row. Groups scan their tiles, the tiles' totals are scanned in the same
// way, and each tile then adds the total of those before it. Dimension 1 is the row.
#include "accumulator.h"

// A shift of 1 makes the scan exclusive.
__kernel void scan_tiles(__global const T *x, __global ACC *within, __global ACC *totals, int n,
                         int shift)
{
    __local ACC tile[GROUP];
    int item = get_local_id(0);
    int i = get_global_id(0);
    int row = get_global_id(1);

    ACC sum = i >= shift && i < n ? (ACC)x[row * n + i - shift] : (ACC)0;
    for (int reach = 1; reach < GROUP; reach *= 2) {
        tile[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= reach)
            sum = plus(tile[item - reach], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        within[row * n + i] = sum;
    if (item == GROUP - 1)
        totals[row * get_num_groups(0) + get_group_id(0)] = sum;
}

__kernel void add_earlier_tiles(__global const ACC *within, __global const ACC *scanned_totals,
                                __global T *out, int n)
{
    int i = get_global_id(0);
    int row = get_global_id(1);
    int tile = get_group_id(0);
    if (i >= n)
        return;
    ACC sum = within[row * n + i];
    if (tile > 0)
        sum = plus(scanned_totals[row * get_num_groups(0) + tile - 1], sum);
    out[row * n + i] = (T)sum;
}
