// get_valid_counts, the step before non-maximum suppression: move each image's valid boxes to
// the front, and count them. Dimension 0 is the box and dimension 1 the image.
// In any order: compact, mark_unused.
// In their own order: rank_in_groups, sum_groups, move_in_order, mark_unused.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// A negative id_column means that boxes have no class id.
bool is_valid(__global const T *box, float threshold, int score_column, int id_column)
{
    return box[score_column] > (T)threshold && (id_column < 0 || box[id_column] >= (T)0);
}

// A group counts its boxes in local memory, then takes room for all of them with one global add.
__kernel void compact(__global const T *boxes, __global T *kept, __global int *indices,
                      __global int *counts, int n, int width,
                      float threshold, int score_column, int id_column)
{
    __local int group_count;
    __local int group_start;
    int i = get_global_id(0);
    int image = get_global_id(1);
    int from = (image * n + i) * width;

    if (get_local_id(0) == 0)
        group_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int rank = -1;
    if (i < n && is_valid(boxes + from, threshold, score_column, id_column))
        rank = atomic_inc(&group_count);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_local_id(0) == 0)
        group_start = atomic_add(&counts[image], group_count);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (rank >= 0) {
        int slot = image * n + group_start + rank;
        indices[slot] = i;
        for (int column = 0; column < width; column++)
            kept[slot * width + column] = boxes[from + column];
    }
}

// Leaves in sums[i] the sum of the values of work-items 0 to i.
void scan_group(__local int *sums, int value)
{
    int lane = get_local_id(0);
    sums[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < GROUP; step *= 2) {
        int before = lane >= step ? sums[lane - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lane] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// A box's rank is its place among the valid boxes of its group, or -1.
__kernel void rank_in_groups(__global const T *boxes, __global int *ranks, __global int *totals,
                             int n, int width, float threshold, int score_column, int id_column)
{
    __local int sums[GROUP];
    int i = get_global_id(0);
    int image = get_global_id(1);
    int lane = get_local_id(0);
    int box = image * n + i;

    int valid = i < n && is_valid(boxes + box * width, threshold, score_column, id_column);
    scan_group(sums, valid);
    if (i < n)
        ranks[box] = valid ? sums[lane] - 1 : -1;
    if (lane == GROUP - 1)
        totals[image * get_num_groups(0) + get_group_id(0)] = sums[lane];
}

// One group an image turns the totals into each group's first slot, a tile at a time.
__kernel void sum_groups(__global const int *totals, __global int *starts, __global int *counts,
                         int groups)
{
    __local int sums[GROUP];
    int image = get_global_id(1);
    int lane = get_local_id(0);

    int carry = 0;
    for (int tile = 0; tile < groups; tile += GROUP) {
        int group = tile + lane;
        int total = group < groups ? totals[image * groups + group] : 0;
        scan_group(sums, total);
        if (group < groups)
            starts[image * groups + group] = carry + sums[lane] - total;
        carry += sums[GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0)
        counts[image] = carry;
}

__kernel void move_in_order(__global const T *boxes, __global const int *ranks,
                            __global const int *starts, __global T *kept, __global int *indices,
                            int n, int width)
{
    int i = get_global_id(0);
    int image = get_global_id(1);
    int box = image * n + i;
    if (i < n && ranks[box] >= 0) {
        int slot = image * n + starts[image * get_num_groups(0) + get_group_id(0)] + ranks[box];
        indices[slot] = i;
        for (int column = 0; column < width; column++)
            kept[slot * width + column] = boxes[box * width + column];
    }
}

__kernel void mark_unused(__global T *kept, __global int *indices, __global const int *counts,
                          int n, int width)
{
    int i = get_global_id(0);
    int image = get_global_id(1);
    if (i >= counts[image] && i < n) {
        int slot = image * n + i;
        indices[slot] = -1;
        for (int column = 0; column < width; column++)
            kept[slot * width + column] = (T)(-1);
    }
}
