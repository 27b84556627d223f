// The sub-group functions that only some work-items need call. test_sub_groups.py defines CALLS.
#include "each_type.h"

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

#define ROW(number, call) out[number * n + i] = call;
// A vector of x.
#define SPREAD(width) ((JOIN(T, width))(x))

__kernel void call(__global const T *values, __global const T *terms, __global const T *factors,
                   __global const uint *choices, __global const int *active, uint pick,
                   __global T *out, __global int *places, __global int *most)
{
    int i = get_global_id(0), n = get_global_size(0);
    T x = values[i], term = terms[i], factor = factors[i];
    uint choice = choices[i] % get_sub_group_size(), chosen = pick % get_sub_group_size();
    int vote = choices[i] & 0x300;
    uint4 bits = (uint4)(pick, ~pick, 0, 0);
    places[2 * i] = get_sub_group_id();
    places[2 * i + 1] = get_sub_group_local_id();
    most[i] = get_max_sub_group_size();
    UNIFORM_CALLS
    if (active[i]) {
        CALLS
    }
}
