#include "gentype.h"

// V is the type under test. S and U have signed and unsigned integer lanes of the same size.
#define ON_ANY(V, S, U)                                   \
    CALL(DO_BITSELECT, V, bitselect(X(V), Y(V), Z(V)))    \
    CALL(DO_SELECT, V, select(X(V), Y(V), Z(S)))          \
    CALL(DO_SELECT_UNSIGNED, V, select(X(V), Y(V), Z(U)))

#define ON_SIGNED(V, U)          \
    ON_ANY(V, V, U)              \
    CALL(DO_ANY, int, any(X(V))) \
    CALL(DO_ALL, int, all(X(V)))

#define ON_FLOATS(V, S, U)                                 \
    ON_ANY(V, S, U)                                        \
    CALL(DO_ISEQUAL, S, isequal(X(V), Y(V)))               \
    CALL(DO_ISNOTEQUAL, S, isnotequal(X(V), Y(V)))         \
    CALL(DO_ISGREATER, S, isgreater(X(V), Y(V)))           \
    CALL(DO_ISGREATEREQUAL, S, isgreaterequal(X(V), Y(V))) \
    CALL(DO_ISLESS, S, isless(X(V), Y(V)))                 \
    CALL(DO_ISLESSEQUAL, S, islessequal(X(V), Y(V)))       \
    CALL(DO_ISLESSGREATER, S, islessgreater(X(V), Y(V)))   \
    CALL(DO_ISORDERED, S, isordered(X(V), Y(V)))           \
    CALL(DO_ISUNORDERED, S, isunordered(X(V), Y(V)))       \
    CALL(DO_ISFINITE, S, isfinite(X(V)))                   \
    CALL(DO_ISINF, S, isinf(X(V)))                         \
    CALL(DO_ISNAN, S, isnan(X(V)))                         \
    CALL(DO_ISNORMAL, S, isnormal(X(V)))                   \
    CALL(DO_SIGNBIT, S, signbit(X(V)))

#define FOR_char(id, N) FORM(id, ON_SIGNED(char##N, uchar##N))
#define FOR_uchar(id, N) FORM(id, ON_ANY(uchar##N, char##N, uchar##N))
#define FOR_short(id, N) FORM(id, ON_SIGNED(short##N, ushort##N))
#define FOR_ushort(id, N) FORM(id, ON_ANY(ushort##N, short##N, ushort##N))
#define FOR_int(id, N) FORM(id, ON_SIGNED(int##N, uint##N))
#define FOR_uint(id, N) FORM(id, ON_ANY(uint##N, int##N, uint##N))
#define FOR_long(id, N) FORM(id, ON_SIGNED(long##N, ulong##N))
#define FOR_ulong(id, N) FORM(id, ON_ANY(ulong##N, long##N, ulong##N))
#define FOR_half(id, N) FORM(id, ON_FLOATS(half##N, short##N, ushort##N))
#define FOR_float(id, N) FORM(id, ON_FLOATS(float##N, int##N, uint##N))
#define FOR_double(id, N) FORM(id, ON_FLOATS(double##N, long##N, ulong##N))

KERNELS
