// One kernel for each operator and function. T is half or half2, and n counts values of T.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A kernel reads only the inputs that its expression names.
#define A (((__global const T *)x)[i])
#define B (((__global const T *)x)[n + i])
#define C (((__global const T *)x)[2 * n + i])
#define KERNEL(name, Lane, Result, expression)                                    \
    __kernel void apply_##name(__global const half *x, __global Lane *out, int n) \
    {                                                                             \
        int i = get_global_id(0);                                                 \
        if (i < n)                                                                \
            ((__global Result *)out)[i] = expression;                             \
    }
#define VALUE(name, expression) KERNEL(name, half, T, expression)
#define TRUTH(name, expression) KERNEL(name, short, MASK, expression)

#if defined(ARITHMETIC)
VALUE(add, A + B)
VALUE(subtract, A - B)
VALUE(multiply, A * B)
VALUE(divide, A / B)
VALUE(negate, -A)
VALUE(fma, fma(A, B, C))
VALUE(choose, A < B ? A : C)

#elif defined(COMPARISON)
TRUTH(equal, A == B)
TRUTH(not_equal, A != B)
TRUTH(less, A < B)
TRUTH(less_equal, A <= B)
TRUTH(greater, A > B)
TRUTH(greater_equal, A >= B)
TRUTH(isunordered, isunordered(A, B))
TRUTH(isnan, isnan(A))
TRUTH(isinf, isinf(A))
TRUTH(isfinite, isfinite(A))
TRUTH(isnormal, isnormal(A))
TRUTH(signbit, signbit(A))

#elif defined(MATH)
VALUE(fabs, fabs(A))
VALUE(ceil, ceil(A))
VALUE(floor, floor(A))
VALUE(trunc, trunc(A))
VALUE(rint, rint(A))
VALUE(round, round(A))
VALUE(sqrt, sqrt(A))
VALUE(rsqrt, rsqrt(A))
VALUE(exp, exp(A))
VALUE(exp2, exp2(A))
VALUE(exp10, exp10(A))
VALUE(expm1, expm1(A))
VALUE(log, log(A))
VALUE(log2, log2(A))
VALUE(log10, log10(A))
VALUE(log1p, log1p(A))
VALUE(sin, sin(A))
VALUE(cos, cos(A))
VALUE(tan, tan(A))
VALUE(tanh, tanh(A))
VALUE(erf, erf(A))
VALUE(atan2, atan2(A, B))
VALUE(copysign, copysign(A, B))
VALUE(fmax, fmax(A, B))
VALUE(fmin, fmin(A, B))
VALUE(fmod, fmod(A, B))
VALUE(hypot, hypot(A, B))
VALUE(pow, pow(A, B))
#endif
