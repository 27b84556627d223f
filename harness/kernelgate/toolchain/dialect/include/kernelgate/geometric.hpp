// OpenCL C's geometric built-ins, for scalars and vectors of up to four lanes.
#pragma once
#include <kernelgate/math_scalar.hpp>
#include <kernelgate/operators.hpp>

namespace kg {
namespace geometric {

template <class G> struct checked {
    static_assert(is_floating<lane_type<G>> && width_of<G> <= 4,
                  "a geometric function takes one to four lanes of half, float or double");
    using type = G;
};
template <class... Args> using gentype = typename checked<common_type<Args...>>::type;

// A power of two that keeps the squares of p's lanes within the range of double.
template <class G> double scale(G p) {
    if constexpr (!is_same<lane_type<G>, double>) return 1;
    double largest = 0;
    KG_EACH_LANE(i, width_of<G>) largest = math::fmax(largest, math::fabs((double)lane_of(p, i)));
    return largest > 0x1p500 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
}

template <class G> double scaled_length(G p, double scale) {
    double sum = 0;
    KG_EACH_LANE(i, width_of<G>) {
        const double x = (double)lane_of(p, i) * scale;
        sum += x * x;
    }
    return math::sqrt(sum);
}

}  // namespace geometric

// Vectors of bytes are left to dot_products.hpp.
template <class A, class B, when<width_of<A> == 1 || (sizeof(lane_type<A>) > 1)> = 0,
          class G = geometric::gentype<A, B>>
lane_type<G> dot(A a, B b) {
    auto sum = math::widen(lane_as<G>(a, 0)) * math::widen(lane_as<G>(b, 0));
    for (int i = 1; i < width_of<G>; ++i)
        sum += math::widen(lane_as<G>(a, i)) * math::widen(lane_as<G>(b, i));
    return (lane_type<G>)sum;
}

template <class A, class B, class G = geometric::gentype<A, B>, when<(width_of<G> >= 3)> = 0>
G cross(A left, B right) {
    using T = lane_type<G>;
    const G a = left, b = right;
    G result(0);
    KG_EACH_LANE(i, 3) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        using math::widen;
        result[i] = (T)(widen(a[j]) * widen(b[k]) - widen(a[k]) * widen(b[j]));
    }
    return result;
}

template <class A, class G = geometric::gentype<A>> lane_type<G> length(A p) {
    const double scale = geometric::scale(p);
    return (lane_type<G>)(geometric::scaled_length(p, scale) / scale);
}
template <class A, class B, class G = geometric::gentype<A, B>> lane_type<G> distance(A a, B b) {
    return kg::length((G)((G)a - (G)b));
}

template <class A, class G = geometric::gentype<A>> G normalize(A p) {
    using T = lane_type<G>;
    bool has_infinity = false;
    KG_EACH_LANE(i, width_of<G>) has_infinity |= math::is_infinite(lane_of(p, i));
    if (has_infinity) {
        KG_EACH_LANE(i, width_of<G>) {
            T &x = lane_of(p, i);
            x = math::is_infinite(x) ? math::copysign((T)1.0f, x) : (T)(0 * x);
        }
    }
    const double scale = geometric::scale(p), length = geometric::scaled_length(p, scale);
    if (length == 0) return p;
    // Scaling down would lose a small lane, so it is undone unless the length then overflows.
    if (scale < 1 && !math::is_infinite(length / scale))
        KG_LANEWISE(G, (T)((double)lane_of(p, i) / (length / scale)))
    KG_LANEWISE(G, (T)((double)lane_of(p, i) * scale / length))
}

template <class A> auto fast_length(A p) { return kg::length(p); }
template <class A, class B> auto fast_distance(A a, B b) { return kg::distance(a, b); }
template <class A> auto fast_normalize(A p) { return kg::normalize(p); }

}  // namespace kg
