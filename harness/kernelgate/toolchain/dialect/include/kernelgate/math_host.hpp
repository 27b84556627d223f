// The host's math library, for one half, float or double. Part of math.hpp.
//
// libm's own function is used where it has OpenCL's meaning. llvm's runtime replaces those that
// miss OpenCL's bound or CUDA's.
#pragma once

namespace kg::math {

// Half goes through float, whose 24 bits make the second rounding harmless for sqrt and fdim.
#define KG_LIBM_AS(name, libm)                                      \
    template <class T, class... Rest> T name(T x, Rest... rest) {   \
        if constexpr (is_double<T>) return libm(x, rest...);        \
        else return T(libm##f(widen(x), widen(rest)...));           \
    }
#define KG_LIBM(name) KG_LIBM_AS(name, __builtin_##name)

namespace libm {
extern "C" {
double exp10(double);
float exp10f(float);
double lgamma_r(double, int*);
float lgammaf_r(float, int*);
}
}  // namespace libm

KG_LIBM(acos) KG_LIBM(acosh) KG_LIBM(asin) KG_LIBM(asinh) KG_LIBM(atan) KG_LIBM(atan2)
KG_LIBM(atanh) KG_LIBM(ceil) KG_LIBM(copysign) KG_LIBM(cos) KG_LIBM(erf)
KG_LIBM(erfc) KG_LIBM(exp) KG_LIBM(exp2) KG_LIBM(expm1) KG_LIBM(fabs) KG_LIBM(fdim)
KG_LIBM(floor) KG_LIBM(fma) KG_LIBM(fmod) KG_LIBM(ldexp) KG_LIBM(log)
KG_LIBM(log1p) KG_LIBM(log2) KG_LIBM(logb) KG_LIBM(nextafter) KG_LIBM(rint)
KG_LIBM(round) KG_LIBM(sin) KG_LIBM(sinh) KG_LIBM(sqrt) KG_LIBM(tan)
KG_LIBM(trunc) KG_LIBM(cbrt) KG_LIBM(cosh) KG_LIBM(log10) KG_LIBM(remainder) KG_LIBM(tanh)
KG_LIBM(tgamma) KG_LIBM_AS(exp10, libm::exp10)

// C's forms of functions that are finished below or in math_scalar.hpp.
KG_LIBM_AS(c_frexp, __builtin_frexp)
KG_LIBM_AS(c_hypot, __builtin_hypot)
KG_LIBM_AS(c_modf, __builtin_modf)
KG_LIBM_AS(c_pow, __builtin_pow)

#undef KG_LIBM
#undef KG_LIBM_AS

template <class T> int c_ilogb(T x) { return __builtin_ilogb(double(x)); }

// C's lgamma writes the global `signgam`, a data race between work-items.
template <class T> T lgamma(T x) {
    int sign;
    if constexpr (is_double<T>) return libm::lgamma_r(x, &sign);
    else return T(libm::lgammaf_r(widen(x), &sign));
}

// For these four OpenCL fixes some results whatever NaN comes in; libm does so for quiet ones only.
template <class T> T fmax(T x, T y) { return is_nan(x) || widen(x) < widen(y) ? y : x; }
template <class T> T fmin(T x, T y) { return is_nan(x) || widen(y) < widen(x) ? y : x; }
template <class T> T hypot(T x, T y) {
    return is_infinite(x) || is_infinite(y) ? T(infinity()) : c_hypot(x, y);
}
template <class T> T pow(T x, T y) {
    return widen(x) == 1 || widen(y) == 0 ? T(1.0f) : c_pow(x, y);
}

// Exact in double, unless the product is too small beside z to bring the sum near a tie, or so
// large that the result overflows. Through float it would round twice.
inline half fma(half x, half y, half z) { return half(double(x) * double(y) + double(z)); }

template <class T> T rsqrt(T x) { return T(1 / sqrt(double(x))); }

template <class T> T sincos(T x, T* cosine) {
    *cosine = cos(x);
    return sin(x);
}

// Both reduce x exactly to at most a quarter, so that only the product with pi is rounded.
template <class T> T sinpi(T x) {
    const double r = remainder(double(x), 2.0), a = fabs(r);
    if (a == 0 || a == 1) return T(copysign(0.0, double(x)));
    const double b = a > 0.5 ? 1 - a : a;
    return T(copysign(b <= 0.25 ? sin(pi * b) : cos(pi * (0.5 - b)), r));
}
template <class T> T cospi(T x) {
    const double a = fabs(remainder(double(x), 2.0));
    const double b = a > 0.5 ? 1 - a : a;
    const double magnitude = b <= 0.25 ? cos(pi * b) : sin(pi * (0.5 - b));
    return T(a > 0.5 ? -magnitude : magnitude);
}

// The host has no faster, rougher forms.
#define KG_NATIVE(name) \
    template <class... T> float native_##name(T... x) { return name(x...); }
KG_NATIVE(cos) KG_NATIVE(exp) KG_NATIVE(exp10) KG_NATIVE(exp2) KG_NATIVE(log) KG_NATIVE(log10)
KG_NATIVE(log2) KG_NATIVE(rsqrt) KG_NATIVE(sin) KG_NATIVE(sqrt) KG_NATIVE(tan)
#undef KG_NATIVE
template <class T> T native_divide(T x, T y) { return x / y; }
template <class T> T native_recip(T x) { return 1 / x; }
template <class T> T native_powr(T x, T y) { return pow(x, y); }

}  // namespace kg::math
