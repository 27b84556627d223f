// Each formula passes a NaN on, and none overflows on the way to a finite result.
#include "precision.h"

#define ACTIVATION(name, formula)                                      \
    __kernel void name(__global const T *in, __global T *out, int n)   \
    {                                                                  \
        int i = get_global_id(0);                                      \
        if (i < n) {                                                   \
            ACC x = (ACC)in[i];                                        \
            out[i] = (T)(formula);                                     \
        }                                                              \
    }

ACC positive_part(ACC x)
{
    return x < 0 ? (ACC)0 : x;
}

ACC logistic(ACC x)
{
    ACC small = exp(-fabs(x));
    return (x < 0 ? small : (ACC)1) / (1 + small);
}

ACTIVATION(apply_relu, positive_part(x))
ACTIVATION(apply_leaky_relu, x < 0 ? x * REAL(0.01) : x)
ACTIVATION(apply_elu, x < 0 ? expm1(x) : x)
ACTIVATION(apply_sigmoid, logistic(x))
ACTIVATION(apply_silu, x * logistic(x))
ACTIVATION(apply_tanh, tanh(x))
ACTIVATION(apply_gelu, x * REAL(0.5) * (1 + erf(x * REAL(0.70710678118654757))))
ACTIVATION(apply_softplus, positive_part(x) + log1p(exp(-fabs(x))))
