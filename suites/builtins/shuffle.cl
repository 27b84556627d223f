#include "gentype.h"

// From vectors of M lanes to a V, by a mask of type U.
#define FROM(M, T, V, U)                             \
    CALL(DO_SHUFFLE_##M, V, shuffle(X(T##M), Y(U)))  \
    CALL(DO_SHUFFLE2_##M, V, shuffle2(X(T##M), Y(T##M), Z(U)))

#define SHUFFLES(T, V, U) FROM(2, T, V, U) FROM(4, T, V, U) FROM(8, T, V, U) FROM(16, T, V, U)

#define FOR_char(id, N) FORM(id, SHUFFLES(char, char##N, uchar##N))
#define FOR_uchar(id, N) FORM(id, SHUFFLES(uchar, uchar##N, uchar##N))
#define FOR_short(id, N) FORM(id, SHUFFLES(short, short##N, ushort##N))
#define FOR_ushort(id, N) FORM(id, SHUFFLES(ushort, ushort##N, ushort##N))
#define FOR_int(id, N) FORM(id, SHUFFLES(int, int##N, uint##N))
#define FOR_uint(id, N) FORM(id, SHUFFLES(uint, uint##N, uint##N))
#define FOR_long(id, N) FORM(id, SHUFFLES(long, long##N, ulong##N))
#define FOR_ulong(id, N) FORM(id, SHUFFLES(ulong, ulong##N, ulong##N))
#define FOR_half(id, N) FORM(id, SHUFFLES(half, half##N, ushort##N))
#define FOR_float(id, N) FORM(id, SHUFFLES(float, float##N, uint##N))
#define FOR_double(id, N) FORM(id, SHUFFLES(double, double##N, ulong##N))

KERNELS
