// The asynchronous copies of type T. Each group takes one width, and has WINDOW bytes of
// `near`, which it keeps in local memory during the copy, and of `far`, which stays global.
#include "each_type.h"

#if STRIDED
#define COPY(to, from) async_work_group_strided_copy(to, from, count, stride, 0)
#else
#define COPY(to, from) async_work_group_copy(to, from, count, 0)
#endif

#define FORM(V, width)                                               \
    case width:                                                      \
        if (inward)                                                  \
            done = COPY((__local V *)tile, (__global const V *)far); \
        else                                                         \
            done = COPY((__global V *)far, (__local const V *)tile); \
        break;
#define VECTOR_FORM(unused, type, width) FORM(JOIN(type, width), width)

__kernel void copy(int inward, int count, int stride, __global const int *widths,
                   __global uchar *near, __global uchar *far)
{
    __local uchar tile[WINDOW] __attribute__((aligned(128)));
    near += get_group_id(0) * WINDOW;
    far += get_group_id(0) * WINDOW;
    for (int b = get_local_id(0); b < WINDOW; b += get_local_size(0))
        tile[b] = near[b];
    barrier(CLK_LOCAL_MEM_FENCE);

    event_t done = 0;
    switch (widths[get_group_id(0)]) {
        FORM(T, 1)
        EACH_WIDTH(VECTOR_FORM, 0, T)
    }
    wait_group_events(1, &done);

    for (int b = get_local_id(0); b < WINDOW; b += get_local_size(0))
        near[b] = tile[b];
}
