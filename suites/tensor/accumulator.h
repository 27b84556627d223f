// What reductions, scans and sorts know of their type T. ACC is the type that they compute in.
#include "join.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define FLOATING_half 1
#define FLOATING_float 1
#define FLOATING_double 1
#define FLOATING JOIN(FLOATING_, T)

#if FLOATING && T_BITS == 16
typedef float ACC;
#else
typedef T ACC;
#endif

#if FLOATING
bool is_nan(ACC a) { return isnan(a); }
ACC plus(ACC a, ACC b) { return a + b; }
ACC times(ACC a, ACC b) { return a * b; }
ACC lesser(ACC a, ACC b) { return isunordered(a, b) ? (ACC)NAN : fmin(a, b); }
ACC greater(ACC a, ACC b) { return isunordered(a, b) ? (ACC)NAN : fmax(a, b); }
#else
// Integers wrap, which only unsigned arithmetic is defined to do.
bool is_nan(ACC a) { return false; }
ACC plus(ACC a, ACC b) { return (ACC)((ulong)a + (ulong)b); }
ACC times(ACC a, ACC b) { return (ACC)((ulong)a * (ulong)b); }
ACC lesser(ACC a, ACC b) { return min(a, b); }
ACC greater(ACC a, ACC b) { return max(a, b); }
#endif
