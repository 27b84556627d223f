// OCML, AMD's device math library, for one half, float or double. Part of math.hpp.
//
// HIP's own sinf and hsin are calls of these, and the compiler links the library in.
#pragma once

namespace kg::math {

#define KG_OCML_FOR(T, name, symbol, parameters, ...) \
    extern "C" T symbol parameters;                   \
    inline T name parameters { return symbol(__VA_ARGS__); }
#define KG_OCML_1(T, name, symbol) KG_OCML_FOR(T, name, symbol, (T x), x)
#define KG_OCML_2(T, name, symbol) KG_OCML_FOR(T, name, symbol, (T x, T y), x, y)
#define KG_OCML_3(T, name, symbol) KG_OCML_FOR(T, name, symbol, (T x, T y, T z), x, y, z)
#define KG_OCML_INT(T, name, symbol) KG_OCML_FOR(T, name, symbol, (T x, int n), x, n)
#define KG_OCML(name, form)                          \
    KG_OCML_##form(half, name, __ocml_##name##_f16)  \
    KG_OCML_##form(float, name, __ocml_##name##_f32) \
    KG_OCML_##form(double, name, __ocml_##name##_f64)

KG_OCML(acos, 1) KG_OCML(acosh, 1) KG_OCML(asin, 1) KG_OCML(asinh, 1) KG_OCML(atan, 1)
KG_OCML(atanh, 1) KG_OCML(cbrt, 1) KG_OCML(ceil, 1) KG_OCML(cos, 1) KG_OCML(cosh, 1)
KG_OCML(cospi, 1) KG_OCML(erf, 1) KG_OCML(erfc, 1) KG_OCML(exp, 1) KG_OCML(exp10, 1)
KG_OCML(exp2, 1) KG_OCML(expm1, 1) KG_OCML(fabs, 1) KG_OCML(floor, 1) KG_OCML(lgamma, 1)
KG_OCML(log, 1) KG_OCML(log10, 1) KG_OCML(log1p, 1) KG_OCML(log2, 1) KG_OCML(logb, 1)
KG_OCML(rint, 1) KG_OCML(round, 1) KG_OCML(rsqrt, 1) KG_OCML(sin, 1) KG_OCML(sinh, 1)
KG_OCML(sinpi, 1) KG_OCML(sqrt, 1) KG_OCML(tan, 1) KG_OCML(tanh, 1) KG_OCML(tgamma, 1)
KG_OCML(trunc, 1)

KG_OCML(atan2, 2) KG_OCML(copysign, 2) KG_OCML(fdim, 2) KG_OCML(fmax, 2) KG_OCML(fmin, 2)
KG_OCML(fmod, 2) KG_OCML(hypot, 2) KG_OCML(pow, 2) KG_OCML(remainder, 2)
KG_OCML(fma, 3) KG_OCML(ldexp, INT)

// math_scalar.hpp has the one for half.
KG_OCML_2(float, nextafter, __ocml_nextafter_f32)
KG_OCML_2(double, nextafter, __ocml_nextafter_f64)

#define KG_NATIVE(name) KG_OCML_1(float, native_##name, __ocml_native_##name##_f32)
KG_NATIVE(cos) KG_NATIVE(exp) KG_NATIVE(exp10) KG_NATIVE(exp2) KG_NATIVE(log) KG_NATIVE(log10)
KG_NATIVE(log2) KG_NATIVE(recip) KG_NATIVE(rsqrt) KG_NATIVE(sin) KG_NATIVE(sqrt)
inline float native_divide(float x, float y) { return x * native_recip(y); }
inline float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
inline float native_tan(float x) { return native_divide(native_sin(x), native_cos(x)); }

#undef KG_NATIVE
#undef KG_OCML
#undef KG_OCML_INT
#undef KG_OCML_3
#undef KG_OCML_2
#undef KG_OCML_1
#undef KG_OCML_FOR

// OCML's forms of these take pointers to private memory, which C++ cannot spell.
template <class T> T sincos(T x, T* cosine) {
    *cosine = math::cos(x);
    return math::sin(x);
}
template <class T, class Wide> T c_modf(T x, Wide* whole) {
    *whole = math::trunc(x);
    return math::copysign(is_infinite(x) ? T(0) : T(x - *whole), x);
}
template <class T> T c_frexp(T x, int* exponent) {
    *exponent = __builtin_amdgcn_frexp_exp(double(x));
    return T(__builtin_amdgcn_frexp_mant(double(x)));
}
template <class T> int c_ilogb(T x) { return int(math::logb(x)); }

}  // namespace kg::math
