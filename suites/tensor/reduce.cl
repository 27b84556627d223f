// Reductions of the middle axis of x[outer][n][inner], in two launches: groups reduce shares of
// the axis to partials[outer][share][inner], and then one work-item joins each result's shares.
//
// Dimension 0 is the share, 1 the block of columns, and 2 `outer`. A group is `columns` wide, a
// power of two, so that neighbours read neighbouring values whichever axis is reduced.
#include "accumulator.h"

enum { SUM, PRODUCT, MINIMUM, MAXIMUM, MEAN };

typedef struct {
    int column;
    int first; // The work-item takes x[start + i * inner] for i = first, first + step, ...
    int step;
    int start;
    int partial;
} Share;

Share my_share(int n, int inner, int columns)
{
    int item = get_local_id(0);
    int rows = GROUP / columns;
    Share share;
    // Not `%`: beside the division it compiles to an instruction that Oclgrind 21.10 lacks.
    share.column = get_group_id(1) * columns + (item & (columns - 1));
    share.first = get_group_id(0) * rows + item / columns;
    share.step = get_num_groups(0) * rows;
    share.start = get_group_id(2) * n * inner + share.column;
    share.partial = (get_group_id(2) * get_num_groups(0) + get_group_id(0)) * inner + share.column;
    return share;
}

ACC combine(int kind, ACC a, ACC b)
{
    switch (kind) {
    case PRODUCT:
        return times(a, b);
    case MINIMUM:
        return lesser(a, b);
    case MAXIMUM:
        return greater(a, b);
    default:
        return plus(a, b);
    }
}

void reduce_share(int kind, __global const T *x, __global ACC *partials, __local ACC *tile,
                  ACC identity, int n, int inner, int columns)
{
    int item = get_local_id(0);
    Share share = my_share(n, inner, columns);

    ACC value = identity;
    if (share.column < inner)
        for (int i = share.first; i < n; i += share.step)
            value = combine(kind, value, (ACC)x[share.start + i * inner]);
    tile[item] = value;

    for (int reach = GROUP / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach && reach >= columns)
            tile[item] = combine(kind, tile[item], tile[item + reach]);
    }
    if (item < columns && share.column < inner)
        partials[share.partial] = tile[item];
}

// One kernel for each kind, as a framework instantiates a template.
#define SHARES_KERNEL(name, kind)                                                          \
    __kernel void name(__global const T *x, __global ACC *partials, ACC identity, int n,   \
                       int inner, int columns)                                             \
    {                                                                                      \
        __local ACC tile[GROUP];                                                           \
        reduce_share(kind, x, partials, tile, identity, n, inner, columns);                \
    }

SHARES_KERNEL(sum_shares, SUM)
SHARES_KERNEL(product_shares, PRODUCT)
SHARES_KERNEL(minimum_shares, MINIMUM)
SHARES_KERNEL(maximum_shares, MAXIMUM)

__kernel void join_shares(__global const ACC *partials, __global T *out, int kind, int shares,
                          int n, int inner)
{
    int column = get_global_id(0);
    int outer = get_global_id(1);
    if (column >= inner)
        return;
    __global const ACC *mine = partials + outer * shares * inner + column;
    ACC value = mine[0];
    for (int share = 1; share < shares; share++)
        value = combine(kind, value, mine[share * inner]);
#if FLOATING
    if (kind == MEAN)
        value /= (ACC)n;
#endif
    out[outer * inner + column] = (T)value;
}

// Whether `a` at index i is a better extreme than `b` at j. NaN beats every number, the first of
// equals wins, and an index of -1 stands for no value.
bool beats(ACC a, int i, ACC b, int j, int largest)
{
    if (i < 0 || j < 0)
        return j < 0;
    if (is_nan(a) != is_nan(b))
        return is_nan(a);
    if (is_nan(a) || a == b)
        return i < j;
    return largest ? a > b : a < b;
}

__kernel void locate_in_shares(__global const T *x, __global ACC *partials, __global int *places,
                               int largest, int n, int inner, int columns)
{
    __local ACC values[GROUP];
    __local int indices[GROUP];
    int item = get_local_id(0);
    Share share = my_share(n, inner, columns);

    ACC best = 0;
    int place = -1;
    if (share.column < inner)
        for (int i = share.first; i < n; i += share.step) {
            ACC value = (ACC)x[share.start + i * inner];
            if (beats(value, i, best, place, largest)) {
                best = value;
                place = i;
            }
        }
    values[item] = best;
    indices[item] = place;

    for (int reach = GROUP / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int other = item + reach;
        if (item < reach && reach >= columns &&
            beats(values[other], indices[other], values[item], indices[item], largest)) {
            values[item] = values[other];
            indices[item] = indices[other];
        }
    }
    if (item < columns && share.column < inner) {
        partials[share.partial] = values[item];
        places[share.partial] = indices[item];
    }
}

__kernel void join_places(__global const ACC *partials, __global const int *places,
                          __global int *out, int largest, int shares, int inner)
{
    int column = get_global_id(0);
    int outer = get_global_id(1);
    if (column >= inner)
        return;
    int first = outer * shares * inner + column;
    int best = first;
    for (int share = 1; share < shares; share++) {
        int next = first + share * inner;
        if (beats(partials[next], places[next], partials[best], places[best], largest))
            best = next;
    }
    out[outer * inner + column] = places[best];
}
