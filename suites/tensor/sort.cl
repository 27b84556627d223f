// A stable sort of each row, and what is built on it. Groups sort their tiles with a bitonic
// network; then runs are merged in pairs, one launch for each doubling. Dimension 1 is the row.
#include "accumulator.h"

// Whether `a` from index i goes before `b` from j. NaN is the largest value; -0 equals +0.
bool precedes(ACC a, int i, ACC b, int j, int descending)
{
    if (is_nan(a) != is_nan(b))
        return descending ? is_nan(a) : is_nan(b);
    if (is_nan(a) || a == b)
        return i < j;
    return descending ? a > b : a < b;
}

__kernel void sort_tiles(__global const T *x, __global T *keys, __global int *indices, int n,
                         int descending)
{
    __local T tile_keys[GROUP];
    __local int tile_indices[GROUP];
    int item = get_local_id(0);
    int i = get_global_id(0);
    int at = get_global_id(1) * n + i;

    T key = i < n ? x[at] : (T)0;
    int index = i;
    for (int size = 2; size <= GROUP; size *= 2) {
        for (int reach = size / 2; reach > 0; reach /= 2) {
            tile_keys[item] = key;
            tile_indices[item] = index;
            barrier(CLK_LOCAL_MEM_FENCE);
            T other_key = tile_keys[item ^ reach];
            int other = tile_indices[item ^ reach];
            barrier(CLK_LOCAL_MEM_FENCE);

            bool padding = index >= n || other >= n; // It goes last, whatever the direction.
            bool mine_first = padding ? index < other
                                      : precedes(key, index, other_key, other, descending);
            bool wants_first = ((item & reach) == 0) == ((item & size) == 0);
            if (mine_first != wants_first) {
                key = other_key;
                index = other;
            }
        }
    }
    if (i < n) {
        keys[at] = key;
        indices[at] = index;
    }
}

// Each value finds its rank in the neighbouring run by bisection. Only the first `keep` of a run
// are read or written, which is all that top-k needs.
__kernel void merge_runs(__global const T *keys, __global const int *indices,
                         __global T *merged_keys, __global int *merged_indices, int n, int run,
                         int keep, int descending)
{
    int i = get_global_id(0);
    int row_start = get_global_id(1) * n;
    int own_rank = i % run;
    if (i >= n || own_rank >= keep)
        return;
    T key = keys[row_start + i];
    int index = indices[row_start + i];

    int neighbour = (i - own_rank) ^ run;
    int low = 0;
    int high = clamp(n - neighbour, 0, min(run, keep));
    while (low < high) {
        int middle = (low + high) / 2;
        int at = row_start + neighbour + middle;
        if (precedes(keys[at], indices[at], key, index, descending))
            low = middle + 1;
        else
            high = middle;
    }
    int rank = own_rank + low;
    if (rank < keep) {
        int to = row_start + i - i % (2 * run) + rank;
        merged_keys[to] = key;
        merged_indices[to] = index;
    }
}

__kernel void take_first(__global const T *keys, __global const int *indices,
                         __global T *top_keys, __global int *top_indices, int n, int k)
{
    int i = get_global_id(0);
    int row = get_global_id(1);
    if (i < k) {
        top_keys[row * k + i] = keys[row * n + i];
        top_indices[row * k + i] = indices[row * n + i];
    }
}

// Unique, of one sorted row. No NaN equals another, so each is a value of its own.
__kernel void mark_new_values(__global const T *keys, __global int *is_new, int n)
{
    int i = get_global_id(0);
    if (i < n)
        is_new[i] = i == 0 || keys[i] != keys[i - 1];
}

// `seen` is the inclusive scan of is_new, and `counts` starts as zeros.
__kernel void collect_values(__global const T *keys, __global const int *indices,
                             __global const int *seen, __global T *values, __global int *firsts,
                             __global int *inverse, __global int *counts, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int slot = seen[i] - 1;
    inverse[indices[i]] = slot;
    atomic_inc(&counts[slot]);
    if (i == 0 || seen[i] != seen[i - 1]) {
        values[slot] = keys[i];
        firsts[slot] = indices[i];
    }
}
