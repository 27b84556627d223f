// OpenCL C's integer built-ins. min, max and clamp are in common.hpp.
#pragma once
#include <kernelgate/types.hpp>

namespace kg {
namespace integers {

template <class T> unsigned_like<T> abs_diff(T x, T y) {
    using U = unsigned_like<T>;
    return x > y ? (U)x - (U)y : (U)y - (U)x;
}
template <class T> unsigned_like<T> abs(T x) { return abs_diff(x, (T)0); }

template <class T> T add_sat(T x, T y) {
#ifdef KG_SYCL
    // As sycl::add_sat does. DPC++ 2025.3 miscompiles the test below: 0 + 1 saturates.
    if constexpr (!is_signed<T>) return __spirv_ocl_u_add_sat(x, y);
#endif
    if (y > 0) return x > highest<T> - y ? highest<T> : x + y;
    return x < lowest<T> - y ? lowest<T> : x + y;
}
template <class T> T sub_sat(T x, T y) {
    if (y > 0) return x < lowest<T> + y ? lowest<T> : x - y;
    return x > highest<T> + y ? highest<T> : x - y;
}
template <class T> T hadd(T x, T y) { return (x >> 1) + (y >> 1) + (x & y & 1); }
template <class T> T rhadd(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }

template <class T> T clz(T x);
template <class T> T ctz(T x) { return bit_width<T> - clz<T>(~(ulong)x & ((ulong)x - 1)); }

template <class T> T clz(T x) {
    const ulong bits = (unsigned_like<T>)x;
#ifdef KG_CUDA
    if constexpr (sizeof(T) < 8) return ::__clz((int)bits) - (32 - bit_width<T>);
    else return ::__clzll(bits);
#else
    return bits ? __builtin_clzl(bits) - (64 - bit_width<T>) : bit_width<T>;
#endif
}
template <class T> T popcount(T x) {
#ifdef KG_CUDA
    return ::__popcll((unsigned_like<T>)x);
#else
    return __builtin_popcountl((unsigned_like<T>)x);
#endif
}
template <class T> T rotate(T x, T count) {
    const unsigned_like<T> bits = x;
    const int left = count & (bit_width<T> - 1);
    return bits << left | bits >> (-left & (bit_width<T> - 1));
}

template <class T> T mul_hi(T x, T y) {
    using Wide = either<is_signed<T>, long, ulong>;
    if constexpr (sizeof(T) < 8) return (Wide)x * (Wide)y >> bit_width<T>;
#ifdef KG_CUDA
    else if constexpr (is_signed<T>) return ::__mul64hi(x, y);
    else return ::__umul64hi(x, y);
#elif defined(KG_SYCL)
    else if constexpr (is_signed<T>) return __spirv_ocl_s_mul_hi(x, y);
    else return __spirv_ocl_u_mul_hi(x, y);
#else
    else return (either<is_signed<T>, __int128, unsigned __int128>)x * y >> 64;
#endif
}
template <class T> T mad_hi(T x, T y, T z) { return (ulong)mul_hi(x, y) + (ulong)z; }

template <class T> T mad_sat(T x, T y, T z) {
    // The exact result in two words. It fits if the high one only extends the low one.
    using U = unsigned_like<T>;
    const U low = (ulong)x * (ulong)y + (ulong)z;
    const T high = (ulong)mul_hi(x, y) + (low < (U)z) - (is_signed<T> && (long)z < 0);
    if (high == (is_signed<T> && (long)(T)low < 0 ? (T)-1 : (T)0)) return low;
    return is_signed<T> && (long)high < 0 ? lowest<T> : highest<T>;
}

// OpenCL leaves the result open for operands beyond 24 bits.
template <class T> T mad24(T x, T y, T z) {
    static_assert(sizeof(T) == 4, "mul24 and mad24 take int or uint");
    return (uint)x * (uint)y + (uint)z;
}
template <class T> T mul24(T x, T y) { return mad24(x, y, (T)0); }

template <class T, class Low> auto upsample(T high, Low low) {
    static_assert(sizeof(T) < 8, "upsample has no result for 64-bit arguments");
    using Twice = T[2];
    using Result = either<is_signed<T>, signed_like<Twice>, unsigned_like<Twice>>;
    return (Result)((ulong)high << bit_width<T> | (unsigned_like<T>)low);
}

template <class G> struct checked {
    static_assert(is_integer<lane_type<G>>, "an integer function needs integer arguments");
    using type = G;
};
template <class... Args> using gentype = typename checked<common_type<Args...>>::type;
// mul24 and mad24 have only 32-bit forms, so any other scalar converts.
template <class... Args>
using word_type = either<(width_of<gentype<Args...>> > 1), gentype<Args...>,
                         either<(is_same<Args, uint> || ...), uint, int>>;
template <class G> using without_sign = with_lanes<G, unsigned_like<lane_type<G>>>;

}  // namespace integers

#define KG_INTEGER_AS(name, arity, gentype, Result)                                          \
    template <class... A, when<sizeof...(A) == arity> = 0, class G = integers::gentype<A...>> \
    Result name(A... arguments) KG_LANEWISE(Result, integers::name(lane_as<G>(arguments, i)...))
#define KG_INTEGER(name, arity) KG_INTEGER_AS(name, arity, gentype, G)
KG_INTEGER(ctz, 1)
KG_INTEGER(clz, 1) KG_INTEGER(popcount, 1) KG_INTEGER(add_sat, 2) KG_INTEGER(sub_sat, 2)
KG_INTEGER(hadd, 2) KG_INTEGER(rhadd, 2) KG_INTEGER(rotate, 2) KG_INTEGER(mul_hi, 2)
KG_INTEGER(mad_hi, 3) KG_INTEGER(mad_sat, 3)
KG_INTEGER_AS(mul24, 2, word_type, G)
KG_INTEGER_AS(mad24, 3, word_type, G)
KG_INTEGER_AS(abs, 1, gentype, integers::without_sign<G>)
KG_INTEGER_AS(abs_diff, 2, gentype, integers::without_sign<G>)
#undef KG_INTEGER
#undef KG_INTEGER_AS

template <class High, class Low, class G = integers::gentype<High>,
          class Result = with_lanes<G, decltype(integers::upsample(lane_type<G>(), 0))>>
Result upsample(High high, Low low)
    KG_LANEWISE(Result, integers::upsample(lane_as<G>(high, i), lane_of(low, i)))

}  // namespace kg
