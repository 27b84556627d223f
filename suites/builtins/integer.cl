#include "gentype.h"

// V is the type under test, T one lane of it, and U is V without a sign.
#define ANY_INTEGER(T, V, U)                       \
    CALL(DO_ABS, U, abs(X(V)))                     \
    CALL(DO_ABS_DIFF, U, abs_diff(X(V), Y(V)))     \
    CALL(DO_ADD_SAT, V, add_sat(X(V), Y(V)))       \
    CALL(DO_SUB_SAT, V, sub_sat(X(V), Y(V)))       \
    CALL(DO_HADD, V, hadd(X(V), Y(V)))             \
    CALL(DO_RHADD, V, rhadd(X(V), Y(V)))           \
    CALL(DO_CLZ, V, clz(X(V)))                     \
    CALL(DO_POPCOUNT, V, popcount(X(V)))           \
    CALL(DO_ROTATE, V, rotate(X(V), Y(V)))         \
    CALL(DO_MUL_HI, V, mul_hi(X(V), Y(V)))         \
    CALL(DO_MAD_HI, V, mad_hi(X(V), Y(V), Z(V)))   \
    CALL(DO_MAD_SAT, V, mad_sat(X(V), Y(V), Z(V))) \
    CALL(DO_MIN, V, min(X(V), Y(V)))               \
    CALL(DO_MIN_VS, V, min(X(V), Y(T)))            \
    CALL(DO_MAX, V, max(X(V), Y(V)))               \
    CALL(DO_MAX_VS, V, max(X(V), Y(T)))            \
    CALL(DO_CLAMP, V, clamp(X(V), Y(V), Z(V)))     \
    CALL(DO_CLAMP_VSS, V, clamp(X(V), Y(T), Z(T)))

#define UP_TO_32_BITS(T, V, U, Twice) \
    ANY_INTEGER(T, V, U)              \
    CALL(DO_UPSAMPLE, Twice, upsample(X(V), Y(U)))

#define OF_32_BITS(T, V, U, Twice)       \
    UP_TO_32_BITS(T, V, U, Twice)        \
    CALL(DO_MUL24, V, mul24(X(V), Y(V))) \
    CALL(DO_MAD24, V, mad24(X(V), Y(V), Z(V)))

#define FOR_char(id, N) FORM(id, UP_TO_32_BITS(char, char##N, uchar##N, short##N))
#define FOR_uchar(id, N) FORM(id, UP_TO_32_BITS(uchar, uchar##N, uchar##N, ushort##N))
#define FOR_short(id, N) FORM(id, UP_TO_32_BITS(short, short##N, ushort##N, int##N))
#define FOR_ushort(id, N) FORM(id, UP_TO_32_BITS(ushort, ushort##N, ushort##N, uint##N))
#define FOR_int(id, N) FORM(id, OF_32_BITS(int, int##N, uint##N, long##N))
#define FOR_uint(id, N) FORM(id, OF_32_BITS(uint, uint##N, uint##N, ulong##N))
#define FOR_long(id, N) FORM(id, ANY_INTEGER(long, long##N, ulong##N))
#define FOR_ulong(id, N) FORM(id, ANY_INTEGER(ulong, ulong##N, ulong##N))

KERNELS
