// The SYCL device's math library, for one half, float or double. Part of math.hpp.
//
// These are the instructions that sycl::sin and its kin stand for; the compiler declares them.
// Results are passed on untouched: it is the device's library that is under test.
#pragma once

namespace kg::math {

#define KG_LIBRARY_AS(name, instruction) \
    template <class T, class... Rest>    \
    T name(T x, Rest... rest) { return __spirv_ocl_##instruction(x, rest...); }
#define KG_LIBRARY(name) KG_LIBRARY_AS(name, name)

KG_LIBRARY(acos) KG_LIBRARY(acosh) KG_LIBRARY(asin) KG_LIBRARY(asinh) KG_LIBRARY(atan)
KG_LIBRARY(atan2) KG_LIBRARY(atanh) KG_LIBRARY(cbrt) KG_LIBRARY(ceil) KG_LIBRARY(copysign)
KG_LIBRARY(cos) KG_LIBRARY(cosh) KG_LIBRARY(cospi) KG_LIBRARY(erf) KG_LIBRARY(erfc)
KG_LIBRARY(exp) KG_LIBRARY(exp10) KG_LIBRARY(exp2) KG_LIBRARY(expm1) KG_LIBRARY(fabs)
KG_LIBRARY(fdim) KG_LIBRARY(floor) KG_LIBRARY(fma) KG_LIBRARY(fmax) KG_LIBRARY(fmin)
KG_LIBRARY(fmod) KG_LIBRARY(hypot) KG_LIBRARY(ldexp) KG_LIBRARY(lgamma) KG_LIBRARY(log)
KG_LIBRARY(log10) KG_LIBRARY(log1p) KG_LIBRARY(log2) KG_LIBRARY(logb) KG_LIBRARY(nextafter)
KG_LIBRARY(pow) KG_LIBRARY(remainder) KG_LIBRARY(rint) KG_LIBRARY(round) KG_LIBRARY(rsqrt)
KG_LIBRARY(sin) KG_LIBRARY(sincos) KG_LIBRARY(sinh) KG_LIBRARY(sinpi) KG_LIBRARY(sqrt)
KG_LIBRARY(tan) KG_LIBRARY(tanh) KG_LIBRARY(tgamma) KG_LIBRARY(trunc)

KG_LIBRARY(native_cos) KG_LIBRARY(native_divide) KG_LIBRARY(native_exp) KG_LIBRARY(native_exp10)
KG_LIBRARY(native_exp2) KG_LIBRARY(native_log) KG_LIBRARY(native_log10) KG_LIBRARY(native_log2)
KG_LIBRARY(native_powr) KG_LIBRARY(native_recip) KG_LIBRARY(native_rsqrt) KG_LIBRARY(native_sin)
KG_LIBRARY(native_sqrt) KG_LIBRARY(native_tan)

// C's forms of functions that are finished in math_scalar.hpp.
KG_LIBRARY_AS(c_frexp, frexp)
template <class T> int c_ilogb(T x) { return __spirv_ocl_ilogb(x); }
template <class T, class Wide> T c_modf(T x, Wide* whole) {
    return T(__spirv_ocl_modf(widen(x), whole));
}

#undef KG_LIBRARY
#undef KG_LIBRARY_AS

// math_scalar.hpp computes these in double, which a device may lack. An overload outranks it.
#define KG_OVERLOADS(T)                                                                   \
    inline T acospi(T x) { return __spirv_ocl_acospi(x); }                                \
    inline T asinpi(T x) { return __spirv_ocl_asinpi(x); }                                \
    inline T atanpi(T x) { return __spirv_ocl_atanpi(x); }                                \
    inline T atan2pi(T y, T x) { return __spirv_ocl_atan2pi(y, x); }                      \
    inline T tanpi(T x) { return __spirv_ocl_tanpi(x); }                                  \
    inline T pown(T x, int n) { return __spirv_ocl_pown(x, n); }                          \
    inline T rootn(T x, int n) { return __spirv_ocl_rootn(x, n); }                        \
    inline T remquo(T x, T y, int* quotient) { return __spirv_ocl_remquo(x, y, quotient); }
KG_OVERLOADS(half) KG_OVERLOADS(float) KG_OVERLOADS(double)
#undef KG_OVERLOADS

}  // namespace kg::math
