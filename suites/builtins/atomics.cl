// OpenCL C 2.0's atomics. Each work-item applies one function to one cell, and keeps what it saw.
#include "each_type.h"

#if T_BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define ATOMIC JOIN(atomic_, T)

// The forms of a call, in the order of FORMS in test_atomics.py. Only the first is in every
// OpenCL C 3.0. `usual` is the order of a function that may not take memory_order_acq_rel.
#if FORM == 0
#define ORDER(usual) memory_order_relaxed
#define SCOPE , memory_scope_work_group
#elif FORM == 1
#define ORDER(usual) usual
#define SCOPE , memory_scope_device
#elif FORM == 2
#define ORDER(usual) memory_order_seq_cst
#define SCOPE
#endif

#if FORM == 3
#define CALL1(name, order, cell) name(cell)
#define CALL2(name, order, cell, x) name(cell, x)
#define CALL3(name, cell, seen, x) name(cell, seen, x)
#else
#define CALL1(name, order, cell) name##_explicit(cell, ORDER(order) SCOPE)
#define CALL2(name, order, cell, x) name##_explicit(cell, x, ORDER(order) SCOPE)
#define CALL3(name, cell, seen, x) \
    name##_explicit(cell, seen, x, ORDER(memory_order_acq_rel), ORDER(memory_order_acquire) SCOPE)
#endif

#define UPDATE(number, name) case number: return CALL2(name, memory_order_acq_rel, cell, operand);
#if IS_INTEGER
#define FETCHES                                                                          \
    UPDATE(5, atomic_fetch_add) UPDATE(6, atomic_fetch_sub) UPDATE(7, atomic_fetch_min) \
    UPDATE(8, atomic_fetch_max) UPDATE(9, atomic_fetch_and) UPDATE(10, atomic_fetch_or) \
    UPDATE(11, atomic_fetch_xor)
#else
#define FETCHES
#endif

// A weak exchange may fail for no reason, and is then tried again: but not for ever.
#define TRIES 10000

// The cases are in the order of FUNCTIONS. A macro, since the generic address space is optional.
#define DEFINE_APPLY(name, space)                                                             \
    T name(int function, volatile space ATOMIC *cell, T operand, T comparand,                 \
           __global int *swapped)                                                             \
    {                                                                                         \
        T seen = comparand;                                                                   \
        bool done = false;                                                                    \
        switch (function) {                                                                   \
        case 0: return CALL1(atomic_load, memory_order_acquire, cell);                        \
        case 1: CALL2(atomic_store, memory_order_release, cell, operand); return operand;     \
        UPDATE(2, atomic_exchange)                                                            \
        case 3: done = CALL3(atomic_compare_exchange_strong, cell, &seen, operand); break;    \
        case 4:                                                                               \
            for (int t = 0; t < TRIES && !done && seen == comparand; t++)                     \
                done = CALL3(atomic_compare_exchange_weak, cell, &seen, operand);             \
            break;                                                                            \
        FETCHES                                                                               \
        }                                                                                     \
        *swapped = done;                                                                      \
        return seen;                                                                          \
    }

DEFINE_APPLY(apply_global, __global)
DEFINE_APPLY(apply_local, __local)

// `slots` of local memory count from the start of all groups' cells, as those of global do.
__kernel void apply(int function, int in_local, __global ATOMIC *cells, __global const int *slots,
                    __global const T *operands, __global const T *comparands, __global T *old,
                    __global int *swapped, __global T *local_cells)
{
    __local ATOMIC copy[CELLS];
    int i = get_global_id(0);
    int first = get_group_id(0) * CELLS;

    for (int k = get_local_id(0); k < CELLS; k += GROUP)
        atomic_init(copy + k, local_cells[first + k]);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (in_local)
        old[i] = apply_local(function, copy + (slots[i] - first), operands[i], comparands[i],
                             swapped + i);
    else
        old[i] = apply_global(function, cells + slots[i], operands[i], comparands[i], swapped + i);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int k = get_local_id(0); k < CELLS; k += GROUP)
        local_cells[first + k] = CALL1(atomic_load, memory_order_acquire, copy + k);
}

#ifdef WITH_FLAGS
// A group races for a global and a local flag, clears them, and races again.
__kernel void race_for_flags(__global atomic_flag *flags, __global int *was_set)
{
    __local atomic_flag near;
    __global atomic_flag *far = flags + get_group_id(0);
    for (int lap = 0; lap < 2; lap++) {
        if (get_local_id(0) == 0) {
            CALL1(atomic_flag_clear, memory_order_release, far);
            CALL1(atomic_flag_clear, memory_order_release, &near);
        }
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        __global int *own = was_set + 4 * get_global_id(0) + 2 * lap;
        own[0] = CALL1(atomic_flag_test_and_set, memory_order_acq_rel, far);
        own[1] = CALL1(atomic_flag_test_and_set, memory_order_acq_rel, &near);
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    }
}
#endif

#ifdef WITH_FENCES
// Each group publishes a value and takes a ticket. The one with the last ticket adds them all up.
__kernel void last_group_adds(int by_fences, __global const int *values, __global int *published,
                              __global atomic_int *tickets, __global int *total)
{
    if (get_local_id(0) != 0) return;
    published[get_group_id(0)] = values[get_group_id(0)];
    int ticket;
    if (by_fences) {
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        ticket = atomic_fetch_add_explicit(tickets, 1, memory_order_relaxed, memory_scope_device);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
    } else {
        ticket = atomic_fetch_add_explicit(tickets, 1, memory_order_acq_rel, memory_scope_device);
    }
    if (ticket == get_num_groups(0) - 1)
        for (int k = 0; k <= ticket; k++) *total += published[k];
}
#endif
