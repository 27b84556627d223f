// One sum for each group, by a tree with a barrier at every level.
__kernel void reduce(__global const int *values, __global int *sums, __local int *scratch) {
    size_t id = get_local_id(0);
    scratch[id] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (id < step) scratch[id] += scratch[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0) sums[get_group_id(0)] = scratch[0];
}
