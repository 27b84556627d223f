// Copies that a group makes together. V is T or a vector of it. Each group has CAPACITY values in
// each buffer, and whole tiles are written out, so that a copy of too much shows too.
#include "family.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PARAMETERS \
    __global const V *in, __global const V *before, __global V *out, uint count, uint stride
#define BEGIN                      \
    __local V tile[CAPACITY];      \
    in += MY_GROUP * CAPACITY;     \
    before += MY_GROUP * CAPACITY; \
    out += MY_GROUP * CAPACITY
#define FILL(to, from)                         \
    for (uint i = ME; i < CAPACITY; i += SIZE) \
        to[CAPACITY - 1 - i] = from[CAPACITY - 1 - i]
#define SYNCHRONISE barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#ifdef STRIDED
#define COPY(to, from, count, event) async_work_group_strided_copy(to, from, count, stride, event)
#else
#define COPY(to, from, count, event) async_work_group_copy(to, from, count, event)
#endif

__kernel void into_tile(PARAMETERS)
{
    BEGIN;
    FILL(tile, before);
    SYNCHRONISE;
    prefetch(in, (size_t)count);  // Other types of count have their own case.
    event_t done = COPY(tile + 1, in + 2, count, 0);
    wait_group_events(1, &done);
    FILL(out, tile);
}

__kernel void out_of_tile(PARAMETERS)
{
    BEGIN;
    FILL(tile, in);
    FILL(out, before);
    SYNCHRONISE;
    event_t done = COPY(out + 1, tile + 2, count, 0);
    wait_group_events(1, &done);
}

// As into_tile, in three parts: two share an event, and both events are awaited at once.
__kernel void in_parts(PARAMETERS)
{
    BEGIN;
    FILL(tile, before);
    SYNCHRONISE;
    uint third = count / 3;
    event_t done[2];
    done[0] = COPY(tile + 1, in + 2, third, 0);
    done[0] = COPY(tile + 1 + third, in + 2 + third * stride, third, done[0]);
    done[1] = COPY(tile + 1 + 2 * third, in + 2 + 2 * third * stride, count - 2 * third, 0);
    wait_group_events(2, done);
    FILL(out, tile);
}
