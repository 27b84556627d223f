// One family of math built-ins, at one type and width. `function` picks the built-in: a kernel
// for each would cost a compilation each. The host defines the family's name and each ID_name.
//
// An argument or result beyond the first lies one whole launch further on in its buffer.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if WIDTH == 1
#define VECTOR(type) type
#define LOAD(at, from) (from)[at]
#define STORE(value, at, to) (to)[at] = (value)
#else
#define VECTOR(type) JOIN(type, WIDTH)
#define LOAD(at, from) JOIN(vload, WIDTH)(at, from)
#define STORE(value, at, to) JOIN(vstore, WIDTH)(value, at, to)
#endif

#if T_BITS == 16
#define TO_CODE VECTOR(convert_ushort)
#elif T_BITS == 32
#define TO_CODE VECTOR(convert_uint)
#else
#define TO_CODE VECTOR(convert_ulong)
#endif

#define X LOAD(i, floats)
#define Y LOAD(count + i, floats)
#define Z LOAD(2 * count + i, floats)
#define N LOAD(i, ints)

#define CASE(id, value) \
    case id:            \
        first = value;  \
        break;
#define ONE(name) CASE(ID_##name, name(X))
#define TWO(name) CASE(ID_##name, name(X, Y))
#define THREE(name) CASE(ID_##name, name(X, Y, Z))
#define WITH_INT(name) CASE(ID_##name, name(X, N))
#define STORING(name)                         \
    case ID_##name:                           \
        WITH_POINTER(T, second, name, X)      \
        STORE(second, count + i, out_floats); \
        break;
#define STORING_INT(name)                                  \
    case ID_##name:                                        \
        WITH_POINTER(int, integer, name, ARGUMENTS_##name) \
        STORE(integer, i, out_ints);                       \
        break;
#define ARGUMENTS_lgamma_r X
#define ARGUMENTS_frexp X
#define ARGUMENTS_remquo X, Y

// math_widths.cl includes this file once for each width, as the body of a function of its own.
#if !defined(HEAD)
#define HEAD                                                                                    \
    __kernel void apply(int function, int count, __global const T *floats,                      \
                        __global const int *ints, __global T *out_floats, __global int *out_ints)
#define ITEM get_global_id(0)
#define WITH_POINTER(Lane, variable, name, arguments) first = name(arguments, &variable);
#endif

// The host may fix the function, so that the compiler drops the others.
#if !defined(FUNCTION)
#define FUNCTION function
#endif

HEAD
{
    int i = ITEM;
    if (i >= count)
        return;

    // Marked, so that a built-in which stores nothing cannot pass on a lucky zero.
    VECTOR(T) first, second = (T)12345;
    VECTOR(int) integer = 12345;

    switch (FUNCTION) {
#ifdef TRIGONOMETRIC
        ONE(sin) ONE(cos) ONE(tan) STORING(sincos) ONE(sinpi) ONE(cospi) ONE(tanpi)
#endif
#ifdef INVERSE
        ONE(asin) ONE(acos) ONE(atan) TWO(atan2) ONE(asinpi) ONE(acospi) ONE(atanpi) TWO(atan2pi)
        ONE(asinh) ONE(acosh) ONE(atanh)
#endif
#ifdef EXPONENTIAL
        ONE(exp) ONE(exp2) ONE(exp10) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p)
        ONE(sinh) ONE(cosh) ONE(tanh)
#endif
#ifdef POWERS
        TWO(pow) TWO(powr) WITH_INT(pown) WITH_INT(rootn) ONE(sqrt) ONE(rsqrt) ONE(cbrt)
        TWO(hypot) ONE(erf) ONE(erfc) ONE(tgamma) ONE(lgamma)
        STORING_INT(lgamma_r)
#endif
#ifdef ARITHMETIC
        CASE(ID_add, X + Y)
        CASE(ID_subtract, X - Y)
        CASE(ID_multiply, X * Y)
        CASE(ID_divide, X / Y)
        CASE(ID_reciprocal, (T)1 / X)
        THREE(fma) THREE(mad) TWO(fdim) TWO(fmod) TWO(remainder)
        STORING_INT(remquo)
#endif
#ifdef REPRESENTATION
        ONE(ceil) ONE(floor) ONE(trunc) ONE(rint) ONE(round) STORING(fract) STORING(modf)
        ONE(fabs) TWO(copysign) TWO(fmax) TWO(fmin) TWO(maxmag) TWO(minmag) TWO(nextafter)
        WITH_INT(ldexp) ONE(logb)
        CASE(ID_nan, nan(TO_CODE(N)))
        STORING_INT(frexp)
    case ID_ilogb:
        STORE(ilogb(X), i, out_ints);
        return;
#endif
#ifdef MIXED_FORMS
        CASE(ID_fmax_mixed, fmax(X, floats[(count + i) * WIDTH]))
        CASE(ID_fmin_mixed, fmin(X, floats[(count + i) * WIDTH]))
        CASE(ID_ldexp_mixed, ldexp(X, ints[i * WIDTH]))
#endif
#ifdef HALF_FORMS
        ONE(half_cos) TWO(half_divide) ONE(half_exp) ONE(half_exp2) ONE(half_exp10) ONE(half_log)
        ONE(half_log2) ONE(half_log10) TWO(half_powr) ONE(half_recip) ONE(half_rsqrt)
        ONE(half_sin) ONE(half_sqrt) ONE(half_tan)
#endif
#ifdef NATIVE_FORMS
        ONE(native_cos) TWO(native_divide) ONE(native_exp) ONE(native_exp2) ONE(native_exp10)
        ONE(native_log) ONE(native_log2) ONE(native_log10) TWO(native_powr) ONE(native_recip)
        ONE(native_rsqrt) ONE(native_sin) ONE(native_sqrt) ONE(native_tan)
#endif
    default:
        return;
    }
    STORE(first, i, out_floats);
}

#undef VECTOR
#undef LOAD
#undef STORE
#undef WIDTH
