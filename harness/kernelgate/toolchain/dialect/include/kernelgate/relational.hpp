// OpenCL C's relational built-ins, select and shuffle. True is 1 for a scalar and -1 in a vector.
#pragma once
#include <kernelgate/math_scalar.hpp>
#include <kernelgate/operators.hpp>

namespace kg {
namespace relational {

template <class T> bool top_bit(T x) { return bit_copy<signed_like<T>>(x) < 0; }

template <class T> bool is_finite(T x) { return !math::is_nan(x) && !math::is_infinite(x); }
template <class T> bool is_normal(T x) {
    const double smallest = sizeof(T) == 2 ? 0x1p-14 : sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
    return is_finite(x) && math::fabs((double)x) >= smallest;
}

template <class T> T bitselect(T a, T b, T mask) {
    using U = unsigned_like<T>;
    const U from_b = bit_copy<U>(mask);
    return bit_copy<T, U>((bit_copy<U>(a) & ~from_b) | (bit_copy<U>(b) & from_b));
}

}  // namespace relational

#define KG_RELATION(name, arity, test)                                                 \
    template <class... A, when<sizeof...(A) == arity> = 0, class G = common_type<A...>, \
              when<is_floating<lane_type<G>>> = 0>                                     \
    truth<G> name(A... arguments) {                                                    \
        truth<G> result{};                                                             \
        KG_EACH_LANE(i, width_of<G>) {                                                 \
            const lane_type<G> x[] = {lane_as<G>(arguments, i)...};                    \
            lane_of(result, i) = (test) ? (width_of<G> == 1 ? 1 : -1) : 0;             \
        }                                                                              \
        return result;                                                                 \
    }
KG_RELATION(isequal, 2, x[0] == x[1])
KG_RELATION(isnotequal, 2, x[0] != x[1])
KG_RELATION(isgreater, 2, x[0] > x[1])
KG_RELATION(isgreaterequal, 2, x[0] >= x[1])
KG_RELATION(isless, 2, x[0] < x[1])
KG_RELATION(islessequal, 2, x[0] <= x[1])
KG_RELATION(islessgreater, 2, x[0] < x[1] || x[0] > x[1])
KG_RELATION(isordered, 2, x[0] == x[0] && x[1] == x[1])
KG_RELATION(isunordered, 2, x[0] != x[0] || x[1] != x[1])
KG_RELATION(isfinite, 1, relational::is_finite(x[0]))
KG_RELATION(isinf, 1, math::is_infinite(x[0]))
KG_RELATION(isnan, 1, math::is_nan(x[0]))
KG_RELATION(isnormal, 1, relational::is_normal(x[0]))
KG_RELATION(signbit, 1, relational::top_bit(x[0]))
#undef KG_RELATION

template <class A, class G = common_type<A>, when<is_integer<lane_type<G>>> = 0> int any(A x) {
    bool found = false;
    KG_EACH_LANE(i, width_of<G>) found |= relational::top_bit(lane_as<G>(x, i));
    return found;
}
template <class A, class G = common_type<A>, when<is_integer<lane_type<G>>> = 0> int all(A x) {
    return !kg::any((G)~(G)x);
}

template <class A, class B, class C, class G = common_type<A, B, C>>
G bitselect(A a, B b, C mask)
    KG_LANEWISE(G, relational::bitselect(lane_as<G>(a, i), lane_as<G>(b, i), lane_as<G>(mask, i)))

// A scalar condition is tested against zero, and a vector's lanes by their top bit.
template <class A, class B, class C> auto select(A a, B b, C condition) {
    static_assert(is_integer<lane_type<C>>, "select needs an integer condition");
    using G = common_type<A, B>;
    static_assert(width_of<G> == 1 || width_of<C> > 1,
                  "select on vectors needs a vector condition");
    if constexpr (width_of<C> == 1) return condition ? (G)b : (G)a;
    else return choose(condition, [&] { return b; }, [&] { return a; });
}

template <class T, int M, class Index, int N, class V = vec<T, N>>
V shuffle(vec<T, M> x, vec<Index, N> mask) {
    static_assert(M != 3 && N != 3 && is_same<Index, unsigned_like<T>>,
                  "shuffle takes 2, 4, 8 or 16 lanes, and an unsigned mask of the lanes' size");
    KG_LANEWISE(V, x[mask[i] & (M - 1)])
}
template <class T, int M, class Index, int N, class V = vec<T, N>>
V shuffle2(vec<T, M> x, vec<T, M> y, vec<Index, N> mask) {
    const V from_x = kg::shuffle(x, mask), from_y = kg::shuffle(y, mask);
    KG_LANEWISE(V, mask[i] & M ? from_y[i] : from_x[i])
}

}  // namespace kg
