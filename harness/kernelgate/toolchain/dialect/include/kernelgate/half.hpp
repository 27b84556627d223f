// kg::half: binary16, with OpenCL's usual arithmetic conversions.
#pragma once
#include <kernelgate/traits.hpp>

namespace kg {

#ifndef KG_CUDA

using half = _Float16;

#else

// CUDA's __half converts to every arithmetic type, which makes `h * 2` and `h + 1.0f` ambiguous.
// This one converts to float only. Half with half or an integer takes the operators below; half
// with float or double takes the language's own, and so has the wider type.
struct half {
    unsigned short bits;

    half() = default;
    template <class S, when<is_integer<S> || is_same<S, float> || is_same<S, double>> = 0>
    constexpr half(S x) : bits(__builtin_is_constant_evaluated() ? encode(x) : convert(x)) {}
    explicit half(__half x) : bits(__half_as_ushort(x)) {}
    template <class H, when<is_same<H, half>> = 0>
    half(const volatile H &other) : bits(other.bits) {}
    template <class = void>
    void operator=(half other) volatile { bits = other.bits; }

    __half native() const { return __ushort_as_half(bits); }
    operator float() const { return __half2float(native()); }
    operator float() const volatile { return __half2float(__ushort_as_half(bits)); }

  private:
    static unsigned short convert(double x) { return __half_as_ushort(__double2half(x)); }
    // An integer that float has to round is far beyond the range of half.
    template <class S>
    static unsigned short convert(S x) { return __half_as_ushort(__float2half_rn((float)x)); }

    // For `__constant half` tables, which CUDA must initialise while compiling.
    static constexpr unsigned short encode(double x) {
        unsigned sign = (unsigned)(__builtin_bit_cast(unsigned long, x) >> 63) << 15;
        if (x != x) return sign | 0x7e00;
        if (sign) x = -x;
        if (x >= 65520.0) return sign | 0x7c00;
        unsigned exponent = 0;
        for (x *= 0x1p24; x >= 2048; x /= 2) ++exponent;
        unsigned whole = (unsigned)x;
        bool up = x - whole > 0.5 || (x - whole == 0.5 && (whole & 1));
        return sign | ((exponent << 10) + whole + up);
    }
};

template <class A, class B>
constexpr bool half_operands =
    (is_same<A, half> && (is_same<B, half> || is_integer<B>)) ||
    (is_integer<A> && is_same<B, half>);

#define KG_HALF_OPERATOR(op, result)                                                     \
    template <class A, class B, when<half_operands<A, B>> = 0>                           \
    half operator op(A left, B right) {                                                  \
        half a = left, b = right;                                                        \
        return half(result);                                                             \
    }                                                                                    \
    template <class A, class B, when<is_same<plain<A>, half> || half_operands<plain<A>, B>> = 0> \
    plain<A> operator op##=(A &a, B b) {                                                 \
        plain<A> value = (plain<A>)(a op b);                                             \
        a = value;                                                                       \
        return value;                                                                    \
    }
KG_HALF_OPERATOR(+, __hadd_rn(a.native(), b.native()))
KG_HALF_OPERATOR(-, __hsub_rn(a.native(), b.native()))
KG_HALF_OPERATOR(*, __hmul_rn(a.native(), b.native()))
KG_HALF_OPERATOR(/, __fdiv_rn(a, b))
#undef KG_HALF_OPERATOR

#define KG_HALF_COMPARISON(op)                                 \
    template <class A, class B, when<half_operands<A, B>> = 0> \
    bool operator op(A a, B b) { return (float)half(a) op (float)half(b); }
KG_HALF_COMPARISON(==)
KG_HALF_COMPARISON(!=)
KG_HALF_COMPARISON(<)
KG_HALF_COMPARISON(>)
KG_HALF_COMPARISON(<=)
KG_HALF_COMPARISON(>=)
#undef KG_HALF_COMPARISON

template <class H, when<is_same<H, half>> = 0>
constexpr half operator+(H a) { return a; }
template <class H, when<is_same<H, half>> = 0>
constexpr half operator-(H a) { return a.bits ^= 0x8000, a; }
inline half operator++(half &a) { return a += 1; }
inline half operator--(half &a) { return a -= 1; }
inline half operator++(half &a, int) { half old = a; return ++a, old; }
inline half operator--(half &a, int) { half old = a; return --a, old; }

#endif

template <class T>
constexpr bool is_floating = is_same<T, float> || is_same<T, double> || is_same<T, half>;
template <class T>
constexpr bool is_scalar = is_integer<T> || is_floating<T>;

}  // namespace kg
