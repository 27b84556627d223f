// Each work-item applies one atomic function to one cell, and keeps the value that it returns.
// The function is chosen at run time, so that all of them cost one build.
#if T_BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define ATOMIC(name) atom##name
#elif EXTENSION_NAMES
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_extended_atomics : enable
#define ATOMIC(name) atom##name
#else
#define ATOMIC(name) atomic##name
#endif

// The cases are in the order of FUNCTIONS in test_functions.py. A macro, because OpenCL C 1.2
// has no pointer that can be either global or local.
#define DEFINE_APPLY(name, space)                                          \
    T name(int function, volatile space T *cell, T operand, T comparand)   \
    {                                                                      \
        switch (function) {                                                \
        case 0: return ATOMIC(_add)(cell, operand);                        \
        case 1: return ATOMIC(_sub)(cell, operand);                        \
        case 2: return ATOMIC(_inc)(cell);                                 \
        case 3: return ATOMIC(_dec)(cell);                                 \
        case 4: return ATOMIC(_min)(cell, operand);                        \
        case 5: return ATOMIC(_max)(cell, operand);                        \
        case 6: return ATOMIC(_and)(cell, operand);                        \
        case 7: return ATOMIC(_or)(cell, operand);                         \
        case 8: return ATOMIC(_xor)(cell, operand);                        \
        case 9: return ATOMIC(_xchg)(cell, operand);                       \
        default: return ATOMIC(_cmpxchg)(cell, comparand, operand);        \
        }                                                                  \
    }

DEFINE_APPLY(apply_global, __global)
DEFINE_APPLY(apply_local, __local)

__kernel void on_global(int function, __global T *cells, __global const int *slots,
                        __global const T *operands, __global const T *comparands,
                        __global T *old, int n)
{
    int i = get_global_id(0);
    if (i < n)
        old[i] = apply_global(function, cells + slots[i], operands[i], comparands[i]);
}

// Each group works on a local copy of its own CELLS cells.
__kernel void on_local(int function, __global T *cells, __global const int *slots,
                       __global const T *operands, __global const T *comparands,
                       __global T *old, int n)
{
    __local T copy[CELLS];
    int i = get_global_id(0);
    int first = get_group_id(0) * CELLS;

    for (int k = get_local_id(0); k < CELLS; k += GROUP)
        copy[k] = cells[first + k];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (i < n)
        old[i] = apply_local(function, copy + (slots[i] - first), operands[i], comparands[i]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int k = get_local_id(0); k < CELLS; k += GROUP)
        cells[first + k] = copy[k];
}

// Every work-item applies one function to the same cell, turn after turn. Its tally is how far
// it has moved the cell, going by the old values that it got. It was overtaken whenever another
// work-item moved the cell between two of its turns.
__kernel void contend(int function, int rounds, T start, __global T *cell, __global ulong *tallies,
                      __global int *overtaken)
{
    T bit = (T)1 << get_group_id(0) % 16;
    T seen = start;
    ulong tally = 0;
    int times = 0;
    for (int turn = 0; turn < rounds; turn++) {
        // Operands that keep changing the cell. `and` and `or` each need the other for that.
        int now = function == 6 || function == 7 ? 6 + turn % 2 : function;
        T operand = now == 4 ? seen - 1 : now == 5 || now == 10 ? seen + 1 : now == 6 ? ~bit : bit;
        operand = now <= 1 ? 3 : now == 9 ? bit + turn : operand;

        T old = apply_global(now, cell, operand, seen);
        times += turn > 0 && old != seen;
        switch (now) {
        case 0: seen = old + operand; break;
        case 1: seen = old - operand; break;
        case 2: seen = old + 1; break;
        case 3: seen = old - 1; break;
        case 4: seen = operand < old ? operand : old; break;
        case 5: seen = operand > old ? operand : old; break;
        case 6: seen = old & operand; break;
        case 7: seen = old | operand; break;
        case 8: seen = old ^ operand; break;
        case 9: seen = operand; break;
        default: seen = old == seen ? operand : old;
        }
        tally += (ulong)seen - (ulong)old;
    }
    tallies[get_global_id(0)] = tally;
    overtaken[get_global_id(0)] = times;
}
