#include "cuda_calls.h"

#define EACH_MODE(CALL, R, stem, ...) \
    CALL(R, stem##_rn, __VA_ARGS__)   \
    CALL(R, stem##_rz, __VA_ARGS__)   \
    CALL(R, stem##_ru, __VA_ARGS__)   \
    CALL(R, stem##_rd, __VA_ARGS__)

EACH_MODE(CALL2, float, __fadd, float, float)
EACH_MODE(CALL2, float, __fsub, float, float)
EACH_MODE(CALL2, float, __fmul, float, float)
EACH_MODE(CALL2, float, __fdiv, float, float)
EACH_MODE(CALL3, float, __fmaf, float, float, float)
EACH_MODE(CALL1, float, __frcp, float)
EACH_MODE(CALL1, float, __fsqrt, float)
CALL1(float, __frsqrt_rn, float)

EACH_MODE(CALL2, double, __dadd, double, double)
EACH_MODE(CALL2, double, __dsub, double, double)
EACH_MODE(CALL2, double, __dmul, double, double)
EACH_MODE(CALL2, double, __ddiv, double, double)
EACH_MODE(CALL3, double, __fma, double, double, double)
EACH_MODE(CALL1, double, __drcp, double)
EACH_MODE(CALL1, double, __dsqrt, double)

EACH_MODE(CALL1, float, __double2float, double)
EACH_MODE(CALL1, float, __int2float, int)
EACH_MODE(CALL1, float, __uint2float, u32)
EACH_MODE(CALL1, float, __ll2float, i64)
EACH_MODE(CALL1, float, __ull2float, u64)
EACH_MODE(CALL1, double, __ll2double, i64)
EACH_MODE(CALL1, double, __ull2double, u64)
CALL1(double, __int2double_rn, int)
CALL1(double, __uint2double_rn, u32)

EACH_MODE(CALL1, int, __float2int, float)
EACH_MODE(CALL1, u32, __float2uint, float)
EACH_MODE(CALL1, i64, __float2ll, float)
EACH_MODE(CALL1, u64, __float2ull, float)
EACH_MODE(CALL1, int, __double2int, double)
EACH_MODE(CALL1, u32, __double2uint, double)
EACH_MODE(CALL1, i64, __double2ll, double)
EACH_MODE(CALL1, u64, __double2ull, double)

CALL1(i64, lrintf, float)
CALL1(i64, lrint, double)
CALL1(i64, llrintf, float)
CALL1(i64, llrint, double)
CALL1(i64, lroundf, float)
CALL1(i64, lround, double)
CALL1(i64, llroundf, float)
CALL1(i64, llround, double)

CALL1(float, __saturatef, float)
