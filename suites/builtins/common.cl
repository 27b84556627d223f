#include "gentype.h"

// V is the type under test, and T one lane of it.
#define ON_FLOATS(T, V)                            \
    CALL(DO_CLAMP, V, clamp(X(V), Y(V), Z(V)))     \
    CALL(DO_CLAMP_VSS, V, clamp(X(V), Y(T), Z(T))) \
    CALL(DO_MIN, V, min(X(V), Y(V)))               \
    CALL(DO_MIN_VS, V, min(X(V), Y(T)))            \
    CALL(DO_MAX, V, max(X(V), Y(V)))               \
    CALL(DO_MAX_VS, V, max(X(V), Y(T)))            \
    CALL(DO_STEP, V, step(X(V), Y(V)))             \
    CALL(DO_STEP_SV, V, step(X(T), Y(V)))          \
    CALL(DO_SIGN, V, sign(X(V)))                   \
    CALL(DO_DEGREES, V, degrees(X(V)))             \
    CALL(DO_RADIANS, V, radians(X(V)))

#define ON_SINGLES(T, V)                                 \
    ON_FLOATS(T, V)                                      \
    CALL(DO_MIX, V, mix(X(V), Y(V), Z(V)))               \
    CALL(DO_MIX_VVS, V, mix(X(V), Y(V), Z(T)))           \
    CALL(DO_SMOOTHSTEP, V, smoothstep(X(V), Y(V), Z(V))) \
    CALL(DO_SMOOTHSTEP_SSV, V, smoothstep(X(T), Y(T), Z(V)))

#define FOR_half(id, N) FORM(id, ON_FLOATS(half, half##N))
#define FOR_float(id, N) FORM(id, ON_SINGLES(float, float##N))
#define FOR_double(id, N) FORM(id, ON_FLOATS(double, double##N))

KERNELS
