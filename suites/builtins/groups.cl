// The functions that a work-group or, with SUB_GROUPS, a sub-group computes together.
// Each fills one row of `out`, in the order of FUNCTIONS in test_groups.py.
#include "each_type.h"

#ifdef SUB_GROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#define OF_GROUP(name) sub_group##name
#define MEMBERS get_sub_group_size()
#else
#define OF_GROUP(name) work_group##name
#define MEMBERS get_local_size(0)
#endif

__kernel void collect(__global const T *terms, __global const T *values,
                      __global const int *votes, uint pick, __global T *out, __global int *places)
{
    int i = get_global_id(0), n = get_global_size(0);
    T term = terms[i], value = values[i];
    out[0 * n + i] = OF_GROUP(_reduce_add)(term);
    out[1 * n + i] = OF_GROUP(_reduce_min)(value);
    out[2 * n + i] = OF_GROUP(_reduce_max)(value);
    out[3 * n + i] = OF_GROUP(_scan_inclusive_add)(term);
    out[4 * n + i] = OF_GROUP(_scan_inclusive_min)(value);
    out[5 * n + i] = OF_GROUP(_scan_inclusive_max)(value);
    out[6 * n + i] = OF_GROUP(_scan_exclusive_add)(term);
    out[7 * n + i] = OF_GROUP(_scan_exclusive_min)(value);
    out[8 * n + i] = OF_GROUP(_scan_exclusive_max)(value);
    out[9 * n + i] = OF_GROUP(_broadcast)(value, pick % MEMBERS);
    out[10 * n + i] = OF_GROUP(_all)(votes[i]) != 0;
    out[11 * n + i] = OF_GROUP(_any)(votes[i]) != 0;
#ifdef SUB_GROUPS
    places[2 * i] = get_sub_group_id();
    places[2 * i + 1] = get_sub_group_local_id();
#else
    places[2 * i] = 0;
    places[2 * i + 1] = get_local_id(0);
#endif
}

#ifdef SUB_GROUPS
// Each work-item also hands its global id to the one before it in its sub-group.
__kernel void describe(__global int *out, __global int *mail)
{
    int i = get_global_id(0);
    int size = get_sub_group_size(), place = get_sub_group_local_id();
    __global int *box = mail + (get_group_id(0) * GROUP + get_sub_group_id()) * GROUP;
    box[place] = i;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    out[6 * i + 0] = get_sub_group_id();
    out[6 * i + 1] = place;
    out[6 * i + 2] = size;
    out[6 * i + 3] = get_num_sub_groups();
    out[6 * i + 4] = box[(place + 1) % size];
    out[6 * i + 5] = get_max_sub_group_size();
}
#else
__kernel void broadcast_2d(__global const T *values, int x, int y, int z, __global T *out)
{
    size_t i = get_global_linear_id();
    out[i] = work_group_broadcast(values[i], x, y);
}

__kernel void broadcast_3d(__global const T *values, int x, int y, int z, __global T *out)
{
    size_t i = get_global_linear_id();
    out[i] = work_group_broadcast(values[i], x, y, z);
}
#endif
