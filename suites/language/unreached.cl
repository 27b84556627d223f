// Code that no work-item reaches must change nothing, though the compiler cannot know that.
#include "family.h"

void wait_for_group(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#if defined DEAD_BARRIER
#define DEAD barrier(CLK_LOCAL_MEM_FENCE)
#elif defined DEAD_HELPER
#define DEAD wait_for_group()
#elif defined DEAD_ENDLESS
#define DEAD for (;;) {}
#else
#define DEAD for (;;) barrier(CLK_LOCAL_MEM_FENCE)
#endif

// Each limit is above every work-item's number, so this is false.
#if defined GUARD_ID
#define NEVER (ME >= limit)
#else
#define NEVER (limit == 0)
#endif

#if defined COUNT_ID
#define COUNT (ME % 8 + 1)
#elif defined COUNT_BUFFER
#define COUNT counts[PLACE]
#else
#define COUNT counts[0]
#endif

#if defined STATE_LOCAL
#define V tile[ME]
#elif defined STATE_GLOBAL
#define V values[PLACE]
#else
#define V own
#endif

#define PARAMETERS __global uint *values, __global const uint *counts, __global const uint *limits
#define BEGIN                       \
    __local uint tile[GROUP];       \
    uint own, limit = limits[0];    \
    tile[ME] = own = values[PLACE]; \
    barrier(CLK_LOCAL_MEM_FENCE)

// Each kernel stirs in the numbers below COUNT.

__kernel void last_in_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, COUNT)
        V = stir(V, t);
        if (NEVER)
            DEAD;
    END(t)
    values[PLACE] = V;
}

__kernel void in_else_in_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, COUNT)
        if (!NEVER)
            V = stir(V, t);
        else
            DEAD;
    END(t)
    values[PLACE] = V;
}

__kernel void in_loop_of_no_rounds(PARAMETERS)
{
    BEGIN;
    LOOP(t, COUNT)
        LOOP(u, NEVER ? limit + 1 : 0)
            DEAD;
        END(u)
        V = stir(V, t);
    END(t)
    values[PLACE] = V;
}

__kernel void around_loop(PARAMETERS)
{
    BEGIN;
    if (NEVER)
        DEAD;
    LOOP(t, COUNT)
        V = stir(V, t);
    END(t)
    if (limits[PLACE] == 0)
        DEAD;
    values[PLACE] = V;
}
