// Converts n values of type T to one other type in every way, as scalars and as vectors of WIDTH.
// Each way fills one row of `out`, in the order of MODES in rounding.py.
#include "each_type.h"

#define VECTOR(type) JOIN(type, WIDTH)

// Each name is pasted whole before it is expanded, since a built-in may itself be a macro.
#define ROW(type, row) ((__global type *)out)[(row) * n + i]
#define EACH_MODE(type, sat, first)                     \
    ROW(type, first + 0) = convert_##type##sat(x);       \
    ROW(type, first + 1) = convert_##type##sat##_rte(x); \
    ROW(type, first + 2) = convert_##type##sat##_rtz(x); \
    ROW(type, first + 3) = convert_##type##sat##_rtp(x); \
    ROW(type, first + 4) = convert_##type##sat##_rtn(x);

#define TO_FLOAT(number, type) case number: EACH_MODE(type, , 0) break;
#define TO_INTEGER(number, type) case number: EACH_MODE(type, , 0) EACH_MODE(type, _sat, 5) break;
#define EXPANDED(macro, number, type) macro(number, type)
#define TO_FLOATS(number, type) EXPANDED(TO_FLOAT, number, VECTOR(type))
#define TO_INTEGERS(number, type) EXPANDED(TO_INTEGER, number, VECTOR(type))

void one_scalar(int target, T x, __global uchar *out, int i, int n)
{
    switch (target) {
        EACH_INTEGER(TO_INTEGER)
        EACH_FLOAT(TO_FLOAT)
    }
}

void one_vector(int target, VECTOR(T) x, __global uchar *out, int i, int n)
{
    switch (target) {
        EACH_INTEGER(TO_INTEGERS)
        EACH_FLOAT(TO_FLOATS)
    }
}

__kernel void convert(int target, __global const T *x, __global uchar *scalars,
                      __global uchar *vectors, int n)
{
    int i = get_global_id(0);
    int vector_count = n / (WIDTH == 3 ? 4 : WIDTH);
    if (i < n)
        one_scalar(target, x[i], scalars, i, n);
    if (i < vector_count)
        one_vector(target, ((__global const VECTOR(T) *)x)[i], vectors, i, vector_count);
}
