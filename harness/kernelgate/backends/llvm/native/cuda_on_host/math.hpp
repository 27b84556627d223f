// Floating-point functions, from the host's libm, and intrinsics.
#pragma once
#include "rounding.hpp"
#define KG_ANYWHERE __host__
#include "special.hpp"

namespace kg::cuda {
// As in C++, a call with integers or with mixed types is made in double.
template <class... T> using IfNumbers = decltype((double() + ... + T()));
}  // namespace kg::cuda

// No kernel reads errno. Told so, LLVM makes instructions of sqrtf, fabsf and their kin.
#define KG_UNARY(Result, Narrow, name)                                         \
    extern "C" [[gnu::const]] Result name(double);                             \
    extern "C" [[gnu::const]] Narrow name##f(float);                           \
    inline Narrow name(float x) { return name##f(x); }                         \
    template <class T, class = decltype(T() % 1)> Result name(T x) { return name(double(x)); }
#define KG_1(name) KG_UNARY(double, float, name)
#define KG_2(name)                                                             \
    extern "C" [[gnu::const]] double name(double, double);                     \
    extern "C" [[gnu::const]] float name##f(float, float);                     \
    inline float name(float a, float b) { return name##f(a, b); }              \
    template <class A, class B> kg::cuda::IfNumbers<A, B> name(A a, B b) {     \
        return name(double(a), double(b));                                     \
    }
#define KG_WITH(name, Second, SecondOfFloat)                                   \
    extern "C" double name(double, Second);                                    \
    extern "C" float name##f(float, SecondOfFloat);                            \
    inline float name(float a, SecondOfFloat b) { return name##f(a, b); }
KG_1(sqrt) KG_1(cbrt) KG_1(exp) KG_1(exp2) KG_1(exp10) KG_1(expm1) KG_1(log) KG_1(log2)
KG_1(log10) KG_1(log1p) KG_1(logb) KG_1(sin) KG_1(cos) KG_1(tan) KG_1(asin) KG_1(acos) KG_1(atan)
KG_1(sinh) KG_1(cosh) KG_1(tanh) KG_1(asinh) KG_1(acosh) KG_1(atanh) KG_1(erf) KG_1(erfc)
KG_1(lgamma) KG_1(tgamma) KG_1(fabs) KG_1(floor) KG_1(ceil) KG_1(trunc) KG_1(round) KG_1(rint)
KG_1(nearbyint) KG_UNARY(int, int, ilogb) KG_UNARY(long, long, lrint) KG_UNARY(long, long, lround)
KG_UNARY(long long, long long, llrint) KG_UNARY(long long, long long, llround)
KG_2(pow) KG_2(atan2) KG_2(hypot) KG_2(fmod) KG_2(remainder) KG_2(fdim) KG_2(copysign)
KG_2(nextafter)
KG_WITH(ldexp, int, int) KG_WITH(scalbn, int, int) KG_WITH(frexp, int *, int *)
KG_WITH(modf, double *, float *) KG_WITH(scalbln, long, long)
#undef KG_UNARY
#undef KG_1
#undef KG_2
#undef KG_WITH

extern "C" {
[[gnu::const]] double fma(double, double, double);
[[gnu::const]] float fmaf(float, float, float);
void sincos(double, double *, double *);
void sincosf(float, float *, float *);
}
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline float pow(float x, int n) { return pow(double(x), double(n)); }
template <class A, class B, class C> kg::cuda::IfNumbers<A, B, C> fma(A a, B b, C c) {
    return fma(double(a), double(b), double(c));
}
inline double nan(const char *) { return __builtin_nan(""); }
inline float nanf(const char *) { return __builtin_nanf(""); }

// The quotient is stored here, where the checks see it.
#define KG_REMQUO(name, T)                                     \
    inline T name(T x, T y, int *quotient) {                   \
        int found = 0;                                         \
        const T rest = __builtin_##name(x, y, &found);         \
        *quotient = found;                                     \
        return rest;                                           \
    }
KG_REMQUO(remquo, double) KG_REMQUO(remquof, float)
#undef KG_REMQUO
inline float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }

#define KG_SPECIAL(name)                                                       \
    inline double name(double x) { return kg::cuda::special::name(x); }        \
    inline float name##f(float x) { return name(double(x)); }                  \
    inline float name(float x) { return name##f(x); }
KG_SPECIAL(rcbrt) KG_SPECIAL(sinpi) KG_SPECIAL(cospi) KG_SPECIAL(erfinv) KG_SPECIAL(erfcinv)
KG_SPECIAL(erfcx) KG_SPECIAL(normcdf) KG_SPECIAL(normcdfinv) KG_SPECIAL(j0) KG_SPECIAL(j1)
KG_SPECIAL(y0) KG_SPECIAL(y1) KG_SPECIAL(cyl_bessel_i0) KG_SPECIAL(cyl_bessel_i1)
#undef KG_SPECIAL
inline double rsqrt(double x) { return kg::cuda::special::rsqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrt(double(x)); }
inline float rsqrt(float x) { return rsqrtf(x); }

#define KG_OF_TYPE(T, f)                                                                      \
    inline T jn##f(int order, T x) { return kg::cuda::special::jn(order, x); }                \
    inline T yn##f(int order, T x) { return kg::cuda::special::yn(order, x); }                \
    inline void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    inline T rhypot##f(T a, T b) { return kg::cuda::special::rnorm(a, b, 0, 0); }             \
    KG_LENGTH(norm, T, f) KG_LENGTH(rnorm, T, f)
#define KG_LENGTH(name, T, f)                                                                 \
    inline T name##3d##f(T a, T b, T c) { return kg::cuda::special::name(a, b, c, 0); }       \
    inline T name##4d##f(T a, T b, T c, T d) { return kg::cuda::special::name(a, b, c, d); }  \
    inline T name##f(int count, const T *vector) {                                            \
        double length = 0;                                                                    \
        for (int i = 0; i < count; ++i) length = hypot(length, double(vector[i]));            \
        return kg::cuda::special::name(length, 0, 0, 0);                                      \
    }
KG_OF_TYPE(double, ) KG_OF_TYPE(float, f)
#undef KG_LENGTH
#undef KG_OF_TYPE
inline float jn(int order, float x) { return jnf(order, x); }
inline float yn(int order, float x) { return ynf(order, x); }
inline void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }

// Unlike libm's, CUDA's minimum and maximum put -0 below +0.
#define KG_EACH_FLOAT(T)                                                                      \
    inline bool isnan(T x) { return __builtin_isnan(x); }                                     \
    inline bool isinf(T x) { return __builtin_isinf(x); }                                     \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }                               \
    inline bool signbit(T x) { return __builtin_signbit(x); }                                 \
    inline T abs(T x) { return fabs(x); }                                                     \
    __host__ inline T min(T a, T b) {                                                         \
        return a < b || b != b || (a == b && __builtin_signbit(a)) ? a : b;                   \
    }                                                                                         \
    __host__ inline T max(T a, T b) {                                                         \
        return a > b || b != b || (a == b && __builtin_signbit(b)) ? a : b;                   \
    }
KG_EACH_FLOAT(float) KG_EACH_FLOAT(double)
#undef KG_EACH_FLOAT
#define KG_CLASSES(T, f)                                        \
    inline int __isnan##f(T x) { return isnan(x); }             \
    inline int __isinf##f(T x) { return isinf(x); }             \
    inline int __finite##f(T x) { return isfinite(x); }         \
    inline int __signbit##f(T x) { return signbit(x); }
KG_CLASSES(double, ) KG_CLASSES(float, f)
#undef KG_CLASSES
#define KG_EXTREME(name)                                                                      \
    __host__ inline double name(float a, double b) { return name(double(a), b); }             \
    __host__ inline double name(double a, float b) { return name(a, double(b)); }             \
    inline float f##name##f(float a, float b) { return name(a, b); }                          \
    inline float f##name(float a, float b) { return name(a, b); }                             \
    template <class A, class B> kg::cuda::IfNumbers<A, B> f##name(A a, B b) {                 \
        return name(double(a), double(b));                                                    \
    }
KG_EXTREME(min) KG_EXTREME(max)
#undef KG_EXTREME

// The fast forms are as exact as the ordinary ones, which is within their bounds.
#define KG_FAST(name) \
    inline float __##name(float x) { return name(x); }
KG_FAST(expf) KG_FAST(exp10f) KG_FAST(logf) KG_FAST(log2f) KG_FAST(log10f)
KG_FAST(sinf) KG_FAST(cosf) KG_FAST(tanf)
#ifndef KG_AMD
KG_FAST(tanhf)
#endif
#undef KG_FAST
inline void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
#ifndef KG_AMD
inline float __sin2pif(float x) { return sinpi(2.0 * x); }
inline float __cos2pif(float x) { return cospi(2.0 * x); }
inline void __sincos2pif(float x, float *sine, float *cosine) {
    *sine = __sin2pif(x), *cosine = __cos2pif(x);
}
inline double fdivide(double x, double y) { return x / y; }
#endif
inline float __powf(float x, float y) { return exp2(y * log2(double(x))); }  // NaN below zero.
inline float fdividef(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return fabs(y) > 0x1p126f ? x * (0 / y) : x / y; }
inline float __saturatef(float x) { return x > 0 ? min(x, 1.f) : 0; }

#define KG_NEAREST(prefix, T)                                      \
    inline T prefix##add_rn(T a, T b) { return a + b; }            \
    inline T prefix##sub_rn(T a, T b) { return a - b; }            \
    inline T prefix##mul_rn(T a, T b) { return a * b; }            \
    inline T prefix##div_rn(T a, T b) { return a / b; }            \
    inline T prefix##rcp_rn(T x) { return 1 / x; }                 \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }
KG_NEAREST(__f, float) KG_NEAREST(__d, double)
#undef KG_NEAREST
inline float __fmaf_rn(float a, float b, float c) { return fma(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __frsqrt_rn(float x) { return rsqrt(x); }
inline float __double2float_rn(double x) { return x; }

#define KG_ROUNDED(operation, mode, ...) \
    { return kg::cuda::rounded::operation(kg::cuda::Rounding::mode, __VA_ARGS__); }
#define KG_DIRECTED_ARITHMETIC(prefix, T, f, mode)                                 \
    inline T prefix##add_##mode(T a, T b) KG_ROUNDED(add, mode, a, b)              \
    inline T prefix##sub_##mode(T a, T b) KG_ROUNDED(add, mode, a, -b)             \
    inline T prefix##mul_##mode(T a, T b) KG_ROUNDED(mul, mode, a, b)              \
    inline T prefix##div_##mode(T a, T b) KG_ROUNDED(div, mode, a, b)              \
    inline T prefix##rcp_##mode(T x) KG_ROUNDED(div, mode, T(1), x)                \
    inline T prefix##sqrt_##mode(T x) KG_ROUNDED(sqrt, mode, x)                    \
    inline T __fma##f##_##mode(T a, T b, T c) KG_ROUNDED(fma, mode, a, b, c)
#define KG_DIRECTED_CONVERSIONS(mode)                                                        \
    inline float __double2float_##mode(double x) KG_ROUNDED(to_float, mode, x)               \
    inline float __int2float_##mode(int x) KG_ROUNDED(to_float, mode, double(x))             \
    inline float __uint2float_##mode(unsigned x) KG_ROUNDED(to_float, mode, double(x))       \
    inline float __ll2float_##mode(long long x) KG_ROUNDED(to_float, mode, x)                \
    inline float __ull2float_##mode(unsigned long long x) KG_ROUNDED(to_float, mode, x)      \
    inline double __ll2double_##mode(long long x) KG_ROUNDED(to_double, mode, x)             \
    inline double __ull2double_##mode(unsigned long long x) KG_ROUNDED(to_double, mode, x)
#define KG_DIRECTED(mode) \
    KG_DIRECTED_ARITHMETIC(__f, float, f, mode) KG_DIRECTED_ARITHMETIC(__d, double, , mode)
KG_DIRECTED_CONVERSIONS(rz) KG_DIRECTED_CONVERSIONS(ru) KG_DIRECTED_CONVERSIONS(rd)
#ifndef KG_AMD
KG_DIRECTED(rz) KG_DIRECTED(ru) KG_DIRECTED(rd)
#define KG_IEEE(mode) \
    inline float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }
KG_IEEE(rn) KG_IEEE(rz) KG_IEEE(ru) KG_IEEE(rd)
#undef KG_IEEE
#endif
#undef KG_DIRECTED
#undef KG_DIRECTED_CONVERSIONS
#undef KG_DIRECTED_ARITHMETIC
#undef KG_ROUNDED

#if KG_NVIDIA_SINCE(100)
#define KG_PAIRED(name, mode)                                                  \
    inline float2 name##2_##mode(float2 a, float2 b) {                         \
        return {name##_##mode(a.x, b.x), name##_##mode(a.y, b.y)};             \
    }
#define KG_PAIRS(mode)                                                         \
    KG_PAIRED(__fadd, mode) KG_PAIRED(__fmul, mode)                            \
    inline float2 __ffma2_##mode(float2 a, float2 b, float2 c) {               \
        return {__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)};   \
    }
KG_PAIRS(rn) KG_PAIRS(rz) KG_PAIRS(ru) KG_PAIRS(rd)
#undef KG_PAIRS
#undef KG_PAIRED
#endif

namespace kg::cuda {
// Casts saturate, by a compiler option. NaN gives 0 from float to 32 bits, else the top bit alone.
template <class To, class From> To to_integer(From x) {
    if (x != x && sizeof(To) + sizeof(From) > 8) return To(1ull << (8 * sizeof(To) - 1));
    return To(x);
}
}  // namespace kg::cuda

#define KG_CONVERT(From, name, To)                                                       \
    inline To __##From##2##name##_rn(From x) { return kg::cuda::to_integer<To>(rint(x)); }  \
    inline To __##From##2##name##_rz(From x) { return kg::cuda::to_integer<To>(x); }        \
    inline To __##From##2##name##_ru(From x) { return kg::cuda::to_integer<To>(ceil(x)); }  \
    inline To __##From##2##name##_rd(From x) { return kg::cuda::to_integer<To>(floor(x)); } \
    inline From __##name##2##From##_rn(To x) { return x; }
#define KG_CONVERSIONS(From)                                       \
    KG_CONVERT(From, int, int) KG_CONVERT(From, uint, unsigned)    \
    KG_CONVERT(From, ll, long long) KG_CONVERT(From, ull, unsigned long long)
KG_CONVERSIONS(float) KG_CONVERSIONS(double)
#undef KG_CONVERSIONS
#undef KG_CONVERT

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double(size_t(high) << 32 | unsigned(low));
}
