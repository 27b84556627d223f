// CUDA's math library, for one half, float or double. Part of math.hpp.
//
// Results are passed on untouched: it is CUDA's library that is under test.
#pragma once

namespace kg::math {

// Half goes through float, unless it has an overload below.
#define KG_LIBRARY_AS(name, cuda)                                   \
    template <class T, class... Rest> T name(T x, Rest... rest) {   \
        if constexpr (is_double<T>) return ::cuda(x, rest...);      \
        else return T(::cuda##f(widen(x), widen(rest)...));         \
    }
#define KG_LIBRARY(name) KG_LIBRARY_AS(name, name)

KG_LIBRARY(acos) KG_LIBRARY(acosh) KG_LIBRARY(asin) KG_LIBRARY(asinh) KG_LIBRARY(atan)
KG_LIBRARY(atan2) KG_LIBRARY(atanh) KG_LIBRARY(cbrt) KG_LIBRARY(ceil) KG_LIBRARY(copysign)
KG_LIBRARY(cos) KG_LIBRARY(cosh) KG_LIBRARY(cospi) KG_LIBRARY(erf) KG_LIBRARY(erfc)
KG_LIBRARY(exp) KG_LIBRARY(exp10) KG_LIBRARY(exp2) KG_LIBRARY(expm1) KG_LIBRARY(fabs)
KG_LIBRARY(fdim) KG_LIBRARY(floor) KG_LIBRARY(fma) KG_LIBRARY(fmax) KG_LIBRARY(fmin)
KG_LIBRARY(fmod) KG_LIBRARY(hypot) KG_LIBRARY(ldexp) KG_LIBRARY(lgamma) KG_LIBRARY(log)
KG_LIBRARY(log10) KG_LIBRARY(log1p) KG_LIBRARY(log2) KG_LIBRARY(logb) KG_LIBRARY(nextafter)
KG_LIBRARY(pow) KG_LIBRARY(remainder) KG_LIBRARY(rint) KG_LIBRARY(round) KG_LIBRARY(rsqrt)
KG_LIBRARY(sin) KG_LIBRARY(sinh) KG_LIBRARY(sinpi) KG_LIBRARY(sqrt) KG_LIBRARY(tan)
KG_LIBRARY(tanh) KG_LIBRARY(tgamma) KG_LIBRARY(trunc)

// C's forms of functions that are finished in math_scalar.hpp.
KG_LIBRARY_AS(c_frexp, frexp)
KG_LIBRARY_AS(c_modf, modf)

#undef KG_LIBRARY
#undef KG_LIBRARY_AS

template <class T> int c_ilogb(T x) {
    if constexpr (is_double<T>) return ::ilogb(x);
    else return ::ilogbf(widen(x));
}

// CUDA's sincos stores both results, where OpenCL's returns the sine.
template <class T> T sincos(T x, T* cosine) {
    decltype(widen(x)) s, c;
    if constexpr (is_double<T>) ::sincos(x, &s, &c);
    else ::sincosf(widen(x), &s, &c);
    *cosine = T(c);
    return T(s);
}

#if __CUDA_ARCH__ >= 530
#define KG_HALF(name, cuda) inline half name(half x) { return half(::cuda(x.native())); }
KG_HALF(ceil, hceil) KG_HALF(cos, hcos) KG_HALF(exp, hexp) KG_HALF(exp10, hexp10)
KG_HALF(exp2, hexp2) KG_HALF(fabs, __habs) KG_HALF(floor, hfloor) KG_HALF(log, hlog)
KG_HALF(log10, hlog10) KG_HALF(log2, hlog2) KG_HALF(rint, hrint) KG_HALF(rsqrt, hrsqrt)
KG_HALF(sin, hsin) KG_HALF(sqrt, hsqrt) KG_HALF(trunc, htrunc)
#if __CUDACC_VER_MAJOR__ >= 13
KG_HALF(tanh, htanh)
#endif
#undef KG_HALF

inline half fmax(half x, half y) { return half(::__hmax(x.native(), y.native())); }
inline half fmin(half x, half y) { return half(::__hmin(x.native(), y.native())); }
inline half fma(half x, half y, half z) {
    return half(::__hfma(x.native(), y.native(), z.native()));
}
#elif defined(__CUDA_ARCH__)
// CUDA has none of these before 5.3. Going through float would hide that from the test.
#define KG_NO_HALF(name, ...)                                                        \
    template <class Used = void> half name(__VA_ARGS__) {                            \
        static_assert(!is_same<Used, void>, #name " of half needs compute 5.3");     \
        return {};                                                                   \
    }
KG_NO_HALF(cos, half) KG_NO_HALF(exp, half) KG_NO_HALF(exp10, half) KG_NO_HALF(log, half)
KG_NO_HALF(log10, half) KG_NO_HALF(log2, half) KG_NO_HALF(sin, half)
KG_NO_HALF(fma, half, half, half)
#undef KG_NO_HALF
#else
// Rounds once, as on the host.
inline half fma(half x, half y, half z) { return half(double(x) * double(y) + double(z)); }
#endif

#define KG_NATIVE(name, intrinsic) \
    template <class... T> float native_##name(T... x) { return ::intrinsic(x...); }
KG_NATIVE(cos, __cosf) KG_NATIVE(divide, __fdividef) KG_NATIVE(exp, __expf)
KG_NATIVE(exp10, __exp10f) KG_NATIVE(log, __logf) KG_NATIVE(log10, __log10f)
KG_NATIVE(log2, __log2f) KG_NATIVE(powr, __powf) KG_NATIVE(recip, __frcp_rn)
KG_NATIVE(rsqrt, __frsqrt_rn) KG_NATIVE(sin, __sinf) KG_NATIVE(sqrt, __fsqrt_rn)
KG_NATIVE(tan, __tanf)
KG_NATIVE(exp2, exp2f)  // It has no intrinsic: exp2f is the hardware's instruction already.
#undef KG_NATIVE

}  // namespace kg::math
