// Floating-point functions, from the host's libm, and intrinsics.
#pragma once

namespace kg::cuda {
// As in C++, a call with integers or with mixed types is made in double.
template <class... T> using IfNumbers = decltype((double() + ... + T()));
}  // namespace kg::cuda

#define KG_UNARY(Result, Narrow, name)                                         \
    extern "C" Result name(double);                                            \
    extern "C" Narrow name##f(float);                                          \
    inline Narrow name(float x) { return name##f(x); }                         \
    template <class T, class = decltype(T() % 1)> Result name(T x) { return name(double(x)); }
#define KG_1(name) KG_UNARY(double, float, name)
#define KG_2(name)                                                             \
    extern "C" double name(double, double);                                    \
    extern "C" float name##f(float, float);                                    \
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
KG_WITH(modf, double *, float *)
#undef KG_UNARY
#undef KG_1
#undef KG_2
#undef KG_WITH

extern "C" {
double fma(double, double, double);
float fmaf(float, float, float);
void sincos(double, double *, double *);
void sincosf(float, float *, float *);
}
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline float pow(float x, int n) { return pow(double(x), double(n)); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrt(float x) { return rsqrt(double(x)); }
inline float rsqrtf(float x) { return rsqrt(x); }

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
#define KG_EXTREME(name)                                                                      \
    __host__ inline double name(float a, double b) { return name(double(a), b); }                      \
    __host__ inline double name(double a, float b) { return name(a, double(b)); }                      \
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
#undef KG_FAST
inline void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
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
