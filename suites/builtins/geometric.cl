#include "gentype.h"

#define CROSS_1(V)
#define CROSS_2(V)
#define CROSS_3(V) CALL(DO_CROSS, V, cross(X(V), Y(V)))
#define CROSS_4(V) CROSS_3(V)

// V is the type under test, and T one lane of it.
#define ON_FLOATS(T, V, N)                     \
    CALL(DO_DOT, T, dot(X(V), Y(V)))           \
    CALL(DO_LENGTH, T, length(X(V)))           \
    CALL(DO_DISTANCE, T, distance(X(V), Y(V))) \
    CALL(DO_NORMALIZE, V, normalize(X(V)))     \
    CROSS_##N(V)

#define ON_SINGLES(T, V, N)                              \
    ON_FLOATS(T, V, N)                                   \
    CALL(DO_FAST_LENGTH, T, fast_length(X(V)))           \
    CALL(DO_FAST_DISTANCE, T, fast_distance(X(V), Y(V))) \
    CALL(DO_FAST_NORMALIZE, V, fast_normalize(X(V)))

#define FOR_half(id, N) FORM(id, ON_FLOATS(half, half##N, N))
#define FOR_float(id, N) FORM(id, ON_SINGLES(float, float##N, N))
#define FOR_double(id, N) FORM(id, ON_FLOATS(double, double##N, N))

KERNELS
