// Each kernel copies `in` to `out`, and all but the first have a fault, on the line that names them.
// They take one group of 64. `spare` is unwritten, and `zero` is 0.
#include "hidden_faults.h"

#define KERNEL(name) \
    __kernel void name(__global const int *in, __global int *out, __global int *spare, int zero)
#define I ((int)get_local_id(0))

KERNEL(sound)
{
    __local int tile[64];
    tile[63 - I] = spare[I] = in[63 - I];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[I] + zero * spare[I];
}

KERNEL(local_race)
{
    __local int winner;
    winner = I; // local_race
    out[I] = in[I];
}

KERNEL(global_race)
{
    spare[0] = I; // global_race
    out[I] = in[I];
}

KERNEL(unwritten)
{
    out[I] = in[I] + zero * spare[I]; // unwritten
}

KERNEL(unwritten_local)
{
    __local int tile[64];
    out[I] = in[I] + zero * tile[I]; // unwritten_local
}

KERNEL(past_the_end)
{
    out[I] = in[I] + zero * in[I + 1]; // past_the_end
}

KERNEL(before_the_start)
{
    out[I] = in[I] + zero * previous(in, I);
}

KERNEL(stray_write)
{
    spare[I + 1] = out[I] = in[I]; // stray_write
}

KERNEL(skipped_barrier)
{
    out[I] = in[I];
    if (I < 16)
        barrier(CLK_LOCAL_MEM_FENCE); // skipped_barrier
}

KERNEL(flood)
{
    out[I] = in[I];
    for (int turn = 0; turn < 100; turn++)
        out[I] += zero * in[64 + turn]; // flood
}
