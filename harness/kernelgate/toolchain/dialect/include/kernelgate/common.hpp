// OpenCL C's common built-ins. min, max and clamp take integers too.
#pragma once
#include <kernelgate/math_scalar.hpp>
#include <kernelgate/types.hpp>

namespace kg {
namespace commons {

template <class T> T min(T x, T y) { return y < x ? y : x; }
template <class T> T max(T x, T y) { return x < y ? y : x; }
template <class T> T clamp(T x, T low, T high) {
    if constexpr (is_floating<T>) return math::fmin(math::fmax(x, low), high);
    else return commons::min(commons::max(x, low), high);
}

// Half is computed in float, and rounded once.
template <class T> using wide = decltype(math::widen(T()));

template <class T> T degrees(T x) { return T(wide<T>(180 / math::pi) * math::widen(x)); }
template <class T> T radians(T x) { return T(wide<T>(math::pi / 180) * math::widen(x)); }
template <class T> T mix(T x, T y, T a) {
    return T(wide<T>(x) + (wide<T>(y) - wide<T>(x)) * wide<T>(a));
}
template <class T> T step(T edge, T x) { return T(x < edge ? 0.0f : 1.0f); }
template <class T> T smoothstep(T low, T high, T x) {
    using W = wide<T>;
    const W t = commons::clamp<W>((W(x) - W(low)) / (W(high) - W(low)), 0, 1);
    return T(t * t * (3 - 2 * t));
}
template <class T> T sign(T x) {
    return x > 0 ? T(1.0f) : x < 0 ? T(-1.0f) : x == 0 ? x : T(0.0f);
}

}  // namespace commons

#define KG_COMMON(name, arity, accepts)                                                \
    template <class... A, when<sizeof...(A) == arity> = 0, class G = common_type<A...>, \
              when<accepts<lane_type<G>>> = 0>                                         \
    G name(A... arguments) KG_LANEWISE(G, commons::name(lane_as<G>(arguments, i)...))
KG_COMMON(min, 2, is_scalar) KG_COMMON(max, 2, is_scalar) KG_COMMON(clamp, 3, is_scalar)
KG_COMMON(degrees, 1, is_floating) KG_COMMON(radians, 1, is_floating)
KG_COMMON(sign, 1, is_floating) KG_COMMON(step, 2, is_floating)
KG_COMMON(mix, 3, is_floating) KG_COMMON(smoothstep, 3, is_floating)
#undef KG_COMMON

}  // namespace kg
