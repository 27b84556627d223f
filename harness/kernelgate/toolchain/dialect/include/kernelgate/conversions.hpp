// convert_T and as_T. The translator turns each name into one of the two templates at the end.
#pragma once
#include <kernelgate/math_scalar.hpp>
#include <kernelgate/types.hpp>

namespace kg {

// The usual mode is toward zero for an integer result, and to nearest even for a floating one.
enum class rounding { usual, rte, rtz, rtp, rtn };

namespace conversion {

template <class To, class From> To clamped(From x) {
    if (is_signed<From> && (long)x < 0) return (long)x < (long)lowest<To> ? lowest<To> : (To)x;
    return (ulong)x > (ulong)highest<To> ? highest<To> : (To)x;
}

// The power of two just above an integer type's range.
template <class Float, class Integer>
Float beyond() { return (Float)(highest<Integer> / 2 + 1) * 2; }

#ifdef KG_CUDA
// The hardware's conversion, which saturates.
template <class To, class From> To truncated(From x) {
    constexpr bool wide = is_same<From, double>;
    if constexpr (is_same<To, ulong>) return wide ? ::__double2ull_rz(x) : ::__float2ull_rz(x);
    else if constexpr (is_same<To, long>) return wide ? ::__double2ll_rz(x) : ::__float2ll_rz(x);
    else if constexpr (is_same<To, uint>)
        return wide ? ::__double2uint_rz(x) : ::__float2uint_rz(x);
    else {
        const int whole = wide ? ::__double2int_rz(x) : ::__float2int_rz(x);
        return ::min(::max(whole, (int)lowest<To>), (int)highest<To>);
    }
}
#else
template <class To, class From> To truncated(From x) {
    if (x >= beyond<From, To>()) return highest<To>;
    return x <= (From)lowest<To> ? lowest<To> : (To)x;
}
#endif

// Saturates even without _sat, where OpenCL leaves the result open.
template <class To, rounding Mode, class From> To to_integer(From x) {
    if constexpr (Mode == rounding::rte) x = math::rint(x);
    if constexpr (Mode == rounding::rtp) x = math::ceil(x);
    if constexpr (Mode == rounding::rtn) x = math::floor(x);
    return x != x ? 0 : truncated<To>(x);
}

// 1 if `nearest` is above x, -1 if it is below, and else 0.
template <class Float, class From> int side(Float nearest, From x) {
    if constexpr (is_integer<From>) {
        if (nearest >= beyond<Float, From>()) return 1;
        if (nearest < (Float)lowest<From>) return -1;
        return ((From)nearest > x) - ((From)nearest < x);
    } else {
        return (nearest > x) - (nearest < x);
    }
}

// Rounds to nearest, then steps to the neighbour if that went the wrong way.
template <class To, rounding Mode, class From> To to_floating(From x) {
    const To nearest = (To)x;
    if constexpr (Mode == rounding::usual || Mode == rounding::rte) {
        return nearest;
    } else {
        const bool negative = x < 0;
        const int outward = side(math::widen(nearest), x) * (negative ? -1 : 1);
        const bool wants_outward = Mode == (negative ? rounding::rtn : rounding::rtp);
        const int step = wants_outward ? outward < 0 : -(outward > 0);
        return bit_copy<To, unsigned_like<To>>(bit_copy<unsigned_like<To>>(nearest) + step);
    }
}

template <class To, bool Saturate, rounding Mode, class From> To scalar(From x) {
    static_assert(is_integer<To> || !Saturate, "_sat needs an integer result");
    if constexpr (is_floating<To>) return to_floating<To, Mode>(math::widen(x));
    else if constexpr (is_floating<From>) return to_integer<To, Mode>(math::widen(x));
    else if constexpr (Saturate) return clamped<To>(x);
    else return (To)x;
}

}  // namespace conversion

template <class To, bool Saturate, rounding Mode, class From> To convert(From x) {
    static_assert(width_of<To> == width_of<From> && is_scalar<lane_type<From>>,
                  "convert_ needs an argument with as many lanes as its result");
    KG_LANEWISE(To, (conversion::scalar<lane_type<To>, Saturate, Mode, as_in_c<lane_type<From>>>(
                        lane_of(x, i))))
}

template <class To, class From> To reinterpret(From x) { return bit_copy<To, as_in_c<From>>(x); }

}  // namespace kg
