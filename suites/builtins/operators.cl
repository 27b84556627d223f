#include "gentype.h"

// V is the type under test, T one lane of it, and S has signed integer lanes of the same size.
#define BINARY(name, op, Result, T, V)    \
    CALL(name, Result, X(V) op Y(V))      \
    CALL(name##_VS, Result, X(V) op Y(T)) \
    CALL(name##_SV, Result, X(T) op Y(V))

#define SHIFT(name, op, T, V)   \
    CALL(name, V, X(V) op Y(V)) \
    CALL(name##_VS, V, X(V) op Y(T))

#define UPDATE(number, V, update)            \
    case number: {                           \
        V value = X(V);                      \
        update;                              \
        ((__global V *)out)[item] = value;   \
    } break;

#define ON_NUMBERS(T, V, S)                  \
    BINARY(DO_EQUAL, ==, S, T, V)            \
    BINARY(DO_NOT_EQUAL, !=, S, T, V)        \
    BINARY(DO_LESS, <, S, T, V)              \
    BINARY(DO_LESS_EQUAL, <=, S, T, V)       \
    BINARY(DO_GREATER, >, S, T, V)           \
    BINARY(DO_GREATER_EQUAL, >=, S, T, V)    \
    BINARY(DO_LOGICAL_AND, &&, S, T, V)      \
    BINARY(DO_LOGICAL_OR, ||, S, T, V)       \
    CALL(DO_LOGICAL_NOT, S, !X(V))

#define ON_INTEGERS(T, V, S)                     \
    ON_NUMBERS(T, V, S)                          \
    BINARY(DO_ADD, +, V, T, V)                   \
    BINARY(DO_SUBTRACT, -, V, T, V)              \
    BINARY(DO_MULTIPLY, *, V, T, V)              \
    BINARY(DO_DIVIDE, /, V, T, V)                \
    BINARY(DO_REMAINDER, %, V, T, V)             \
    BINARY(DO_AND, &, V, T, V)                   \
    BINARY(DO_OR, |, V, T, V)                    \
    BINARY(DO_XOR, ^, V, T, V)                   \
    SHIFT(DO_SHIFT_LEFT, <<, T, V)               \
    SHIFT(DO_SHIFT_RIGHT, >>, T, V)              \
    CALL(DO_NEGATE, V, -X(V))                    \
    CALL(DO_COMPLEMENT, V, ~X(V))                \
    CALL(DO_CONDITIONAL, V, Z(V) ? Y(V) : X(V))  \
    UPDATE(DO_INCREMENT, V, ++value)             \
    UPDATE(DO_DECREMENT, V, value--)             \
    UPDATE(DO_SHIFT_RIGHT_ASSIGN, V, value >>= Y(V))

#define FOR_char(id, N) FORM(id, ON_INTEGERS(char, char##N, char##N))
#define FOR_uchar(id, N) FORM(id, ON_INTEGERS(uchar, uchar##N, char##N))
#define FOR_short(id, N) FORM(id, ON_INTEGERS(short, short##N, short##N))
#define FOR_ushort(id, N) FORM(id, ON_INTEGERS(ushort, ushort##N, short##N))
#define FOR_int(id, N) FORM(id, ON_INTEGERS(int, int##N, int##N))
#define FOR_uint(id, N) FORM(id, ON_INTEGERS(uint, uint##N, int##N))
#define FOR_long(id, N) FORM(id, ON_INTEGERS(long, long##N, long##N))
#define FOR_ulong(id, N) FORM(id, ON_INTEGERS(ulong, ulong##N, long##N))
#define FOR_half(id, N) FORM(id, ON_NUMBERS(half, half##N, short##N))
#define FOR_float(id, N) FORM(id, ON_NUMBERS(float, float##N, int##N))
#define FOR_double(id, N) FORM(id, ON_NUMBERS(double, double##N, long##N))

KERNELS
