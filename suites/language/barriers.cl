// Barriers that a whole group reaches, in each kind of control flow.
#include "family.h"

#if defined FENCE_LOCAL
#define FENCE CLK_LOCAL_MEM_FENCE
#define PUT(value) tile[ME] = value
#define GET(item) tile[item]
#elif defined FENCE_GLOBAL
#define FENCE CLK_GLOBAL_MEM_FENCE
#define PUT(value) scratch[PLACE] = value
#define GET(item) scratch[MY_GROUP * SIZE + (item)]
#else
#define FENCE (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define PUT(value) tile[ME] = value >> 16, scratch[PLACE] = value << 16 >> 16
#define GET(item) (tile[item] << 16 | scratch[MY_GROUP * SIZE + (item)])
#endif

// Work-items read from later and from earlier ones. So the loss of either barrier shows, even
// where they run one after another.
#define EXCHANGE(v)                                                  \
    do {                                                             \
        PUT(v);                                                      \
        barrier(FENCE);                                              \
        v = stir(stir(v, GET((ME + 1) % SIZE)), GET(SIZE - 1 - ME)); \
        barrier(FENCE);                                              \
    } while (0)

// The control word is the same throughout a group. How easily a compiler can tell, varies.
#if defined CONTROL_ARGUMENT
#define READ_CONTROL uint control = first
#elif defined CONTROL_BUFFER
#define READ_CONTROL uint control = controls[MY_GROUP]
#elif defined CONTROL_GROUP_ID
#define READ_CONTROL uint control = controls[0] + MY_GROUP * CONTROL_STEP
#else
#define READ_CONTROL                    \
    __local uint announced;             \
    if (ME == SIZE - 1)                 \
        announced = controls[MY_GROUP]; \
    barrier(CLK_LOCAL_MEM_FENCE);       \
    uint control = announced
#endif

#define PARAMETERS \
    __global uint *values, __global uint *scratch, __global const uint *controls, uint first
#define BEGIN                 \
    __local uint tile[GROUP]; \
    READ_CONTROL;             \
    uint v = values[PLACE]

__kernel void straight(PARAMETERS)
{
    BEGIN;
    EXCHANGE(v);
    v = stir(v, control);
    EXCHANGE(v);
    EXCHANGE(v);
    values[PLACE] = v;
}

// What lives across the barriers is a bare load, which a compiler may be tempted to repeat later.
#define PASS_ON(v)                \
    PUT(v);                       \
    barrier(FENCE);               \
    v = GET((ME + 1) % SIZE);     \
    barrier(FENCE)

__kernel void passed_on(PARAMETERS)
{
    BEGIN;
    PASS_ON(v);
    PASS_ON(v);
    PASS_ON(v);
    values[PLACE] = v;
}

__kernel void in_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        EXCHANGE(v);
        v = stir(v, t);
    END(t)
    values[PLACE] = v;
}

__kernel void in_nested_loops(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        LOOP(u, t % 3)
            EXCHANGE(v);
        END(u)
        v = stir(v, t);
    END(t)
    values[PLACE] = v;
}

__kernel void in_both_branches(PARAMETERS)
{
    BEGIN;
    if (CHOSEN(control, 0)) {
        EXCHANGE(v);
        v = stir(v, 1);
    } else {
        v = stir(v, 2);
        EXCHANGE(v);
        EXCHANGE(v);
    }
    values[PLACE] = v;
}

__kernel void in_branch_in_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        if (CHOSEN(control, t))
            EXCHANGE(v);
        v = stir(v, t);
    END(t)
    values[PLACE] = v;
}

__kernel void in_switch(PARAMETERS)
{
    BEGIN;
    switch (ROUNDS(control)) {
    case 0:
        EXCHANGE(v);
        break;
    case 3:
        v = stir(v, 3);
        // Falls through.
    case 5:
        EXCHANGE(v);
        v = stir(v, 5);
        break;
    default:
        v = stir(v, 7);
    }
    values[PLACE] = v;
}

__kernel void between_continue_and_break(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        if (t == 1)
            CONTINUE(t);
        EXCHANGE(v);
        if (CHOSEN(control, t))
            BREAK(t);
        v = stir(v, t);
    END(t)
    values[PLACE] = v;
}

uint exchanged(uint v, __local uint *tile, __global uint *scratch)
{
    EXCHANGE(v);
    return v;
}

uint exchanged_often(uint v, uint count, __local uint *tile, __global uint *scratch)
{
    LOOP(t, count)
        v = exchanged(v, tile, scratch) + t;
    END(t)
    return v;
}

__kernel void in_helpers(PARAMETERS)
{
    BEGIN;
    v = exchanged(v, tile, scratch);
    values[PLACE] = exchanged_often(v, ROUNDS(control), tile, scratch);
}

// Some groups take the first return. No work-item takes the second.
__kernel void after_returns(PARAMETERS)
{
    BEGIN;
    if (ROUNDS(control) == 0)
        return;
    EXCHANGE(v);
    if (ME >= control)
        return;
    EXCHANGE(v);
    values[PLACE] = v;
}

// Work-items part and meet again between the barriers.
__kernel void between_uneven_loops(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        LOOP(u, (ME + t) % 3)
            v = stir(v, u);
        END(u)
        EXCHANGE(v);
        if (ME % 2)
            v = stir(v, t);
    END(t)
    values[PLACE] = v;
}

// Some work-items have nothing to do on either side of it.
__kernel void in_branch_with_uneven_loops(PARAMETERS)
{
    BEGIN;
    if (CHOSEN(control, 0)) {
        LOOP(t, ME % 3)
            v = stir(v, t);
        END(t)
        EXCHANGE(v);
    }
    LOOP(u, (ME + 1) % 4)
        v = stir(v, u);
    END(u)
    values[PLACE] = v;
}

// A fence is no barrier: some work-items may pass it alone, and it keeps what they stored.
__kernel void between_fences(PARAMETERS)
{
    BEGIN;
    LOOP(t, ME % 3)
        PUT(v);
        write_mem_fence(FENCE);
        v = stir(v, t);
        read_mem_fence(FENCE);
        v += GET(ME);
        mem_fence(FENCE);
    END(t)
    v = stir(v, control);
    EXCHANGE(v);
    values[PLACE] = v;
}
