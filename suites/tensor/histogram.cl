// Counts of the values between rising edges. A bin holds its lower edge, and the last holds both.
// `counts` starts as zeros.
#include "accumulator.h"

// -1 for NaN, and for a value outside the edges.
int bin_of(T value, __global const T *edges, int bins)
{
    if (!(value >= edges[0] && value <= edges[bins]))
        return -1;
    int low = 0;
    int high = bins;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (value >= edges[middle])
            low = middle;
        else
            high = middle;
    }
    return low;
}

// Each group counts in a copy of its own, and adds that to the whole.
__kernel void count_locally(__global const T *x, __global const T *edges, __global int *counts,
                            __local int *group_counts, int n, int bins)
{
    for (int bin = get_local_id(0); bin < bins; bin += GROUP)
        group_counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        int bin = bin_of(x[i], edges, bins);
        if (bin >= 0)
            atomic_inc(&group_counts[bin]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = get_local_id(0); bin < bins; bin += GROUP)
        atomic_add(&counts[bin], group_counts[bin]);
}

// What a framework falls back on when the bins do not fit in local memory.
__kernel void count_globally(__global const T *x, __global const T *edges, __global int *counts,
                             int n, int bins)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        int bin = bin_of(x[i], edges, bins);
        if (bin >= 0)
            atomic_inc(&counts[bin]);
    }
}
