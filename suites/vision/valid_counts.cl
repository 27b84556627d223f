// get_valid_counts, the step before non-maximum suppression: move each image's valid boxes to
// the front, in any order, and count them. Dimension 0 is the box and dimension 1 the image.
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
