// The same integer expressions on literals, which a compiler folds; on a value and a literal, which
// it rewrites; and on two values. Many are idioms that it replaces with one instruction.
// U is T's unsigned form, LOW and HIGH are its limits, and no expression is ever undefined.

#define WIDE(x) ((ulong)(x))
#define DIVISOR(a, b) ((b) == 0 || ((a) == LOW && (b) == (T)-1 && LOW != 0) ? (T)1 : (b))
#define COUNT(b) ((uint)(b) % T_BITS)

// In the order of EXPRESSIONS in test_folding.py.
#define EVALUATE(a, b)                                                                   \
    *out++ = (T)(WIDE(a) + WIDE(b));                                                     \
    *out++ = (T)(WIDE(a) - WIDE(b));                                                     \
    *out++ = (T)(WIDE(a) * WIDE(b));                                                     \
    *out++ = a / DIVISOR(a, b);                                                          \
    *out++ = a % DIVISOR(a, b);                                                          \
    *out++ = (U)a << b;                                                                  \
    *out++ = a >> b;                                                                     \
    *out++ = (a & ~b) ^ (a | 5);                                                         \
    *out++ = (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * ((U)a > (U)b) + 16 * (!a || b); \
    *out++ = a < b ? a : b;                                                              \
    *out++ = a > b ? (U)a - (U)b : (U)b - (U)a;                                          \
    *out++ = (U)((U)a + (U)b) < (U)a ? (U)-1 : (U)((U)a + (U)b);                         \
    *out++ = (U)a > (U)~(U)b ? (U)-1 : (U)((U)a + (U)b);                                 \
    *out++ = (U)a > (U)b ? (U)a - (U)b : 0;                                              \
    *out++ = b > 0 ? (a > HIGH - b ? HIGH : a + b) : (a < LOW - b ? LOW : a + b);        \
    *out++ = (a & b) + ((a ^ b) >> 1);                                                   \
    *out++ = (U)a << COUNT(b) | (U)a >> (T_BITS - COUNT(b)) % T_BITS;                    \
    *out++ = (T)(WIDE((char)a) + WIDE((ushort)b));                                       \
    *out++ = rotate(a, b);                                                               \
    *out++ = mul_hi(a, b);                                                               \
    *out++ = clz(a) + popcount(b);

#include "folding.h"
