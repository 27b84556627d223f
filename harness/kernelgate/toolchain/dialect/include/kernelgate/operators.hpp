// Operators on vectors, and the scalar operators whose meaning differs from C++'s.
#pragma once
#include <kernelgate/types.hpp>

namespace kg {

namespace detail {
template <class T, class S> constexpr bool outranks() {
    if (is_floating<T> != is_floating<S>) return is_floating<S>;
    return sizeof(S) > sizeof(T);
}
template <class A, class B, class = int> struct operands {};
template <class T, int N> struct operands<vec<T, N>, vec<T, N>> { using type = vec<T, N>; };
template <class T, int N, class S> struct operands<vec<T, N>, S, kg::when<is_scalar<S>>> {
    static_assert(!outranks<T, S>(), "the scalar has a higher rank than the vector's elements");
    using type = vec<T, N>;
};
template <class S, class T, int N>
struct operands<S, vec<T, N>, kg::when<is_scalar<S>>> : operands<vec<T, N>, S> {};

// The count is taken modulo the width of T.
template <class T, class Count> constexpr T shift_left(T x, Count count) {
    return (T)((unsigned_like<T>)x << (count & (bit_width<T> - 1)));
}
template <class T, class Count> constexpr T shift_right(T x, Count count) {
    return (T)(x >> (count & (bit_width<T> - 1)));
}

// In OpenCL x / 0 and INT_MIN / -1 give some value. A CPU would trap, and a sanitizer reports it.
template <class T> constexpr T quotient(T x, T y) {
#if (defined(KG_HOST) && !defined(KG_SANITIZE)) || defined(KG_SYCL)
    if constexpr (is_integer<T>) {
        if (y == 0 || (is_signed<T> && y == (T)-1)) return (T)(0 - (unsigned_like<T>)x);
    }
#endif
    return x / y;
}
template <class T> constexpr T modulus(T x, T y) {
#if (defined(KG_HOST) && !defined(KG_SANITIZE)) || defined(KG_SYCL)
    if (y == 0 || (is_signed<T> && y == (T)-1)) return 0;
#endif
    return x % y;
}

// Lanes are not promoted, so the product of two ushorts must not overflow an int.
template <class T> constexpr T product(T x, T y) {
    if constexpr (is_same<T, ushort>) return (T)((uint)x * y);
    else return x * y;
}
}  // namespace detail

// The vector type of `a op b`. It exists only if one is a vector and the other fits it.
template <class A, class B> using operands = typename detail::operands<A, B>::type;
// What comparing two V gives: an int for scalars, and signed lanes of the same size for vectors.
template <class V>
using truth = either<width_of<V> == 1, int, with_lanes<V, signed_like<lane_type<V>>>>;

#define KG_COMPOUND(op)                                                                 \
    template <class A, class B, when<(width_of<plain<A>> > 1)> = 0>                     \
    auto operator op##=(A &a, B b) -> decltype(value_of(a) op b) {                      \
        const plain<A> value = value_of(a) op b;                                        \
        a = value;                                                                      \
        return value;                                                                   \
    }
#define KG_BINARY(op, value)                                                            \
    template <class A, class B, class V = operands<A, B>>                               \
    constexpr V operator op(A left, B right) {                                          \
        V result{};                                                                     \
        KG_EACH_LANE(i, width_of<V>) {                                                  \
            const lane_type<V> a = lane_as<V>(left, i), b = lane_as<V>(right, i);       \
            result[i] = (lane_type<V>)(value);                                          \
        }                                                                               \
        return result;                                                                  \
    }                                                                                   \
    KG_COMPOUND(op)
KG_BINARY(+, a + b) KG_BINARY(-, a - b) KG_BINARY(*, detail::product(a, b))
KG_BINARY(/, detail::quotient(a, b)) KG_BINARY(%, detail::modulus(a, b))
KG_BINARY(&, a & b) KG_BINARY(|, a | b) KG_BINARY(^, a ^ b)

#define KG_SHIFT(op, shift)                                                              \
    template <class T, int N, class B,                                                   \
              when<is_integer<lane_type<B>> && (width_of<B> == N || width_of<B> == 1)> = 0, \
              class V = vec<T, N>>                                                       \
    constexpr V operator op(vec<T, N> a, B b) KG_LANEWISE(V, detail::shift(a[i], lane_of(b, i))) \
    KG_COMPOUND(op)
KG_SHIFT(<<, shift_left) KG_SHIFT(>>, shift_right)

#define KG_COMPARISON(op)                                    \
    template <class A, class B, class V = operands<A, B>>    \
    constexpr truth<V> operator op(A a, B b)                 \
        KG_LANEWISE(truth<V>, lane_as<V>(a, i) op lane_as<V>(b, i) ? -1 : 0)
KG_COMPARISON(==) KG_COMPARISON(!=) KG_COMPARISON(<) KG_COMPARISON(>) KG_COMPARISON(<=)
KG_COMPARISON(>=) KG_COMPARISON(&&) KG_COMPARISON(||)

#define KG_UNARY(op, Result, value)                \
    template <class T, int N, class V = vec<T, N>> \
    constexpr Result operator op(vec<T, N> a) KG_LANEWISE(Result, value)
KG_UNARY(+, V, a[i]) KG_UNARY(-, V, (T)-a[i]) KG_UNARY(~, V, (T)~a[i])
KG_UNARY(!, truth<V>, a[i] == 0 ? -1 : 0)

template <class T, int N> vec<T, N> operator++(vec<T, N> &a) { return a += (T)1; }
template <class T, int N> vec<T, N> operator--(vec<T, N> &a) { return a -= (T)1; }
template <class T, int N> vec<T, N> operator++(vec<T, N> &a, int) { auto old = a; return ++a, old; }
template <class T, int N> vec<T, N> operator--(vec<T, N> &a, int) { auto old = a; return --a, old; }

// C++ cannot overload an operator on two scalars. So `a << b` is translated to `a << guard{} << b`,
// and `a <<= b` to `a <<= guard{} = b`. Division is guarded likewise, where it can trap.
template <class A> struct guarded_left { A value; };
template <class B> struct guarded_right { B value; };
struct guard {
    template <class B> constexpr guarded_right<B> operator=(B b) const { return {b}; }
};

#define KG_GUARD(op, scalar_result)                                                        \
    template <class A> constexpr guarded_left<A> operator op(A a, guard) { return {a}; }   \
    template <class A, class B> constexpr auto operator op(guarded_left<A> left, B b) {    \
        const A a = left.value;                                                            \
        using Result = decltype(a op b);                                                   \
        if constexpr (is_integer<Result>) return scalar_result;                            \
        else return a op b;                                                                \
    }                                                                                      \
    template <class A, class B> plain<A> operator op##=(A &a, guarded_right<B> b) {        \
        const plain<A> value = (plain<A>)(guarded_left<plain<A>>{a} op b.value);           \
        a = value;                                                                         \
        return value;                                                                      \
    }
KG_GUARD(<<, detail::shift_left<Result>(a, b))
KG_GUARD(>>, detail::shift_right<Result>(a, b))
#if defined(KG_HOST) || defined(KG_SYCL)
KG_GUARD(/, detail::quotient<Result>(a, b))
KG_GUARD(%, detail::modulus<Result>(a, b))
#define KG_GUARDED(op) op ::kg::guard{} op
#define KG_GUARDED_UPDATE(op) op ::kg::guard{} =
#else
#define KG_GUARDED(op) op
#define KG_GUARDED_UPDATE(op) op
#endif

// `condition ? yes() : no()`. A vector condition evaluates both, and picks by each lane's top bit.
template <class Condition, class Yes, class No>
constexpr auto choose(Condition condition, Yes yes, No no) {
    using A = decltype(yes());
    using B = decltype(no());
    if constexpr (width_of<Condition> > 1) {
        using T = lane_type<common_type<A, B>>;
        using V = with_lanes<Condition, T>;
        static_assert(is_integer<lane_type<Condition>> && sizeof(V) == sizeof(Condition),
                      "a vector condition needs integer lanes as large as the result's");
        const V a = yes(), b = no();
        KG_LANEWISE(V, (signed_like<T>)condition[i] < 0 ? a[i] : b[i])
    } else if constexpr (is_scalar<A> && is_scalar<B>) {
        using T = decltype(A() + B());
        return condition ? (T)yes() : (T)no();
    } else if constexpr (is_pointer<A> || is_pointer<B>) {
        // One may be the 0 that stands for a null pointer.
        using P = decltype(condition ? either<is_pointer<A>, A, B>()
                                     : either<is_pointer<B>, B, A>());
        return condition ? (P)yes() : (P)no();
    } else {
        return condition ? yes() : no();
    }
}

#undef KG_COMPOUND
#undef KG_BINARY
#undef KG_SHIFT
#undef KG_COMPARISON
#undef KG_UNARY
#undef KG_GUARD

}  // namespace kg
