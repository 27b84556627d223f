// As folding.cl, for a floating T. Each expression tempts a compiler to use a law of real numbers
// that rounding, NaN, infinity or the sign of zero breaks.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// In the order of REAL_EXPRESSIONS in test_folding.py.
#define EVALUATE(a, b)                                                        \
    *out++ = a + b;                                                           \
    *out++ = a - b;                                                           \
    *out++ = a * b;                                                           \
    *out++ = b - a;                                                           \
    *out++ = -(a - b);                                                        \
    *out++ = (a + b) - b;                                                     \
    *out++ = a * b + a;                                                       \
    *out++ = a - a;                                                           \
    *out++ = (a < b) + 2 * !(a >= b) + 4 * (a == b) + 8 * (a != a) + 16 * !a; \
    *out++ = a < b ? a : b;                                                   \
    *out++ = a < 0 ? -a : a;                                                  \
    *out++ = (int)(a > -1e9f && a < 1e9f ? a : 0);

#include "folding.h"
