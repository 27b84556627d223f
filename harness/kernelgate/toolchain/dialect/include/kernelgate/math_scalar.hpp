// The math built-ins for one half, float or double. Part of math.hpp.
//
// Each platform's math_*.hpp gives the same set of functions from that platform's library.
// This file builds on them what C lacks, or defines differently from OpenCL.
//
// A call on a T is written `math::f(x)`: for CUDA's half, a plain `f(x)` would also find kg::f.
#pragma once
#include <kernelgate/half.hpp>

namespace kg::math {

constexpr double pi = 0x1.921fb54442d18p+1;

template <class T> constexpr bool is_double = is_same<T, double>;

// A half as a float, and anything else as it is.
template <class T> T widen(T x) { return x; }
inline float widen(half x) { return float(x); }

inline float infinity() { return bit_copy<float>(0x7f800000); }
inline float not_a_number() { return bit_copy<float>(0x7fc00000); }

template <class T> bool is_nan(T x) { return widen(x) != widen(x); }
template <class T> bool is_infinite(T x) {
    return widen(x) == infinity() || widen(x) == -infinity();
}

}  // namespace kg::math

#ifdef KG_CUDA
#include <kernelgate/math_cuda.hpp>
#elif defined(KG_HIP)
#include <kernelgate/math_hip.hpp>
#elif defined(KG_SYCL)
#include <kernelgate/math_sycl.hpp>
#else
#include <kernelgate/math_host.hpp>
#endif

namespace kg::math {

// ---- Angles in half turns. In double the constant and the division add under 1 ULP.

template <class T> T acospi(T x) { return T(acos(double(x)) / pi); }
template <class T> T asinpi(T x) { return T(asin(double(x)) / pi); }
template <class T> T atanpi(T x) { return T(atan(double(x)) / pi); }
template <class T> T atan2pi(T y, T x) { return T(atan2(double(y), double(x)) / pi); }

// Reduces |x| exactly to at most a quarter. The signs of the zeros and poles follow from the period
// of 2: +0 at 0, +inf at 0.5, -0 at 1 and -inf at 1.5.
template <class T> T tanpi(T x) {
    const double r = fmod(fabs(double(x)), 2.0);
    const double a = r >= 1 ? r - 1 : r;
    const double b = a > 0.5 ? 1 - a : a;
    const double magnitude = b <= 0.25 ? tan(pi * b) : 1 / tan(pi * (0.5 - b));
    const bool negative = a > 0.5 || r == 1 || r == 1.5;
    return T((negative ? -magnitude : magnitude) * copysign(1.0, double(x)));
}

// ---- Powers

// In double, because a float would round a large n and lose its parity.
template <class T> T pown(T x, int n) { return T(pow(double(x), double(n))); }

template <class T> T powr(T x, T y) {
    const auto base = widen(x), exponent = widen(y);
    const bool undefined = base < 0 || is_nan(x) || is_nan(y) ||
                           (exponent == 0 && (base == 0 || is_infinite(x))) ||
                           (base == 1 && is_infinite(y));
    return undefined ? T(not_a_number()) : T(pow(fabs(base), exponent));
}

template <class T> T rootn(T x, int n) {
    const bool odd = n & 1;
    if (n == 0 || (widen(x) < 0 && !odd)) return T(not_a_number());
    const double base = fabs(double(x)), exponent = 1.0 / n;
    double root = pow(base, exponent);
    if (is_double<T> && root != 0 && !is_infinite(root)) {
        // Rounding 1/n costs up to 250 ULP. Put back base^lost, which is 1 + lost * log(base).
        const double lost = fma(-exponent, double(n), 1.0) / n;
        root = fma(root, lost * log(base), root);
    }
    return T(odd ? copysign(root, double(x)) : root);
}

// ---- Arithmetic

template <class T> T mad(T x, T y, T z) { return T(widen(x) * widen(y) + widen(z)); }

template <class T> T maxmag(T x, T y) {
    const auto a = fabs(widen(x)), b = fabs(widen(y));
    return a > b ? x : b > a ? y : math::fmax(x, y);
}
template <class T> T minmag(T x, T y) {
    const auto a = fabs(widen(x)), b = fabs(widen(y));
    return a < b ? x : b < a ? y : math::fmin(x, y);
}

// ---- Representation

// C libraries differ at these three, so they are set here to OpenCL's FP_ILOGB0 and FP_ILOGBNAN.
template <class T> int ilogb(T x) {
    if (widen(x) == 0) return lowest<int>;
    return is_nan(x) || is_infinite(x) ? highest<int> : c_ilogb(x);
}

// A quiet NaN with the code in its significand.
inline half nan(ushort code) { return bit_copy<half, ushort>(code | 0x7e00); }
inline float nan(uint code) { return bit_copy<float>(code | 0x7fc00000); }
inline double nan(ulong code) { return bit_copy<double>(code | 0x7ff8000000000000); }

inline half nextafter(half x, half y) {
    const float from = float(x), to = float(y);
    if (is_nan(from) || is_nan(to)) return half(not_a_number());
    if (from == to) return y;
    if (from == 0) return half(to > 0 ? 0x1p-24f : -0x1p-24f);
    const int step = (from < to) == (from > 0) ? 1 : -1;
    return bit_copy<half, ushort>(bit_copy<ushort>(x) + step);
}

// ---- Two results

template <class T> T fract(T x, T* whole) {
    const auto value = widen(x), below = floor(value);
    *whole = T(below);
    if (value == 0 || is_nan(x)) return x;
    if (is_infinite(x)) return math::copysign(T(0.0f), x);
    const double gap_below_one = is_double<T> ? 0x1p-53 : is_same<T, float> ? 0x1p-24 : 0x1p-11;
    const decltype(value) almost_one = 1 - gap_below_one;
    return T(fmin(value - below, almost_one));
}

template <class T> T modf(T x, T* whole) {
    decltype(widen(x)) wide_whole;
    const T fraction = c_modf(x, &wide_whole);
    *whole = T(wide_whole);
    return fraction;
}

// C leaves the exponent of an infinity or a NaN open.
template <class T> T frexp(T x, int* exponent) {
    const T fraction = c_frexp(x, exponent);
    if (is_nan(x) || is_infinite(x)) *exponent = 0;
    return fraction;
}

// The sign is 0 at the poles, where C gives 1 or -1.
template <class T> T lgamma_r(T x, int* sign) {
    const auto value = widen(x), below = floor(value);
    if (value > 0) *sign = 1;
    else if (value == below || is_nan(x)) *sign = 0;
    else *sign = floor(below / 2) == below / 2 ? 1 : -1;
    return math::lgamma(x);
}

// OpenCL wants seven bits of the quotient, and C's remquo gives three.
template <class T> T remquo(T x, T y, int* quotient) {
    const T rest = math::remainder(x, y);
    *quotient = 0;
    if (is_nan(rest)) return rest;
    const double divisor = fabs(double(y));
    const double reduced = fmod(fabs(double(x)), 128 * divisor);
    const double rest_of_magnitudes = double(rest) * copysign(1.0, double(x));
    // Dividing each term by itself avoids overflow. The difference is within 2^-44 of an integer.
    const int bits = int(rint(reduced / divisor - rest_of_magnitudes / divisor)) & 127;
    *quotient = (widen(x) < 0) == (widen(y) < 0) ? bits : -bits;
    return rest;
}

// ---- For half_divide and half_recip

template <class T> T divide(T x, T y) { return x / y; }
template <class T> T recip(T x) { return 1 / x; }

}  // namespace kg::math
