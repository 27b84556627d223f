// data[rows[u]][column] op= updates[u][column], with a work-item for each of the n updated values.
// Rows may repeat.

#include "join.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif


// Atomic functions work on whole words, so a narrow value is changed inside the word that holds it.
#if T_BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define WORD ulong
#define ATOMIC(name) atom_##name
#else
#define WORD uint
#define ATOMIC(name) atomic_##name
#endif
#define PER_WORD ((int)(sizeof(WORD) / sizeof(T)))

#define BITS_8 uchar
#define BITS_16 ushort
#define BITS_32 uint
#define BITS_64 ulong
#define BITS JOIN(BITS_, T_BITS)
#define AS_BITS JOIN(as_, BITS)
#define AS_T JOIN(as_, T)

#define FLOATING_half 1
#define FLOATING_float 1
#define FLOATING_double 1
#define FLOATING JOIN(FLOATING_, T)

// Integers wrap around, which is defined only if they are unsigned.
#if FLOATING
typedef T Wrapping;
#else
typedef WORD Wrapping;
#endif

enum { ADD, SUB, MUL, DIV };

T combine(int operation, T old, T update)
{
    switch (operation) {
    case ADD:
        return (T)((Wrapping)old + (Wrapping)update);
    case SUB:
        return (T)((Wrapping)old - (Wrapping)update);
    case MUL:
        return (T)((Wrapping)old * (Wrapping)update);
    default:
        return (T)(old / update);
    }
}

void combine_atomically(int operation, __global WORD *data, int at, T update)
{
    __global WORD *word = data + at / PER_WORD;
#if !FLOATING && T_BITS >= 32
    if (operation == ADD) {
        ATOMIC(add)(word, (WORD)update);
        return;
    }
    if (operation == SUB) {
        ATOMIC(sub)(word, (WORD)update);
        return;
    }
#endif
#ifdef __ENDIAN_LITTLE__
    int shift = at % PER_WORD * T_BITS;
#else
    int shift = (PER_WORD - 1 - at % PER_WORD) * T_BITS;
#endif
    WORD others = ~((WORD)(BITS)-1 << shift);
    WORD guess;
    WORD seen = 0; // A plain read would race.
    do {
        guess = seen;
        T result = combine(operation, AS_T((BITS)(guess >> shift)), update);
        seen = ATOMIC(cmpxchg)(word, guess, (guess & others) | (WORD)AS_BITS(result) << shift);
    } while (seen != guess);
}

__kernel void scatter_combine(__global WORD *data, __global const int *rows,
                              __global const T *updates, int operation, int width, int n)
{
    int i = get_global_id(0);
    if (i < n)
        combine_atomically(operation, data, rows[i / width] * width + i % width, updates[i]);
}

// Plain stores to a repeated row would race. So its last update is elected, and that alone writes.
__kernel void elect_last(__global const int *rows, __global int *last, int count)
{
    int update = get_global_id(0);
    if (update < count)
        atomic_max(&last[rows[update]], update);
}

__kernel void scatter_elected(__global T *data, __global const int *rows, __global const T *updates,
                              __global const int *last, int width, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        int row = rows[i / width];
        if (last[row] == i / width)
            data[row * width + i % width] = updates[i];
    }
}

// The first step of scatter_nd: `depth` coordinates become a row. Negative ones count from the end.
__kernel void flatten_indices(__global const long *indices, __constant int *extents, int depth,
                              __global int *rows, int count)
{
    int update = get_global_id(0);
    if (update < count) {
        long row = 0;
        for (int axis = 0; axis < depth; axis++) {
            long at = indices[update * depth + axis];
            row = row * extents[axis] + (at < 0 ? at + extents[axis] : at);
        }
        rows[update] = (int)row;
    }
}
