// kg::vec<T, N>: OpenCL's vector types, with their layout, literals and swizzles.
#pragma once
#include <kernelgate/half.hpp>

// A loop over a vector's lanes. Unrolled, so that the vector stays in registers.
#ifdef KG_CUDA
#define KG_EACH_LANE(i, n) _Pragma("unroll") for (int i = 0; i < (n); ++i)
#else
#define KG_EACH_LANE(i, n) for (int i = 0; i < (n); ++i)
#endif

// The body of a function whose lane i is `value`.
#define KG_LANEWISE(Result, value)                                    \
    {                                                                 \
        Result result{};                                              \
        KG_EACH_LANE(i, width_of<Result>) lane_of(result, i) = value; \
        return result;                                                \
    }

namespace kg {

template <class T, int N> struct vec;

namespace detail {
template <class T> struct shape {
    using lane = T;
    template <class U> using with = U;
    static constexpr int width = 1;
};
template <class T, int N> struct shape<vec<T, N>> {
    using lane = T;
    template <class U> using with = vec<U, N>;
    static constexpr int width = N;
};
template <class T, int N> struct sized { using type = vec<T, N>; };
template <class T> struct sized<T, 1> { using type = T; };
}  // namespace detail

// These treat a scalar as a vector of one lane.
template <class V> using lane_type = typename detail::shape<V>::lane;
template <class V> constexpr int width_of = detail::shape<V>::width;
template <class V, class U> using with_lanes = typename detail::shape<V>::template with<U>;
template <class T, int N> using vec_or_scalar = typename detail::sized<T, N>::type;

template <class T> constexpr T &lane_of(T &x, int) { return x; }
template <class T, int N> constexpr T &lane_of(vec<T, N> &v, int i) { return v[i]; }

// The type that a built-in works in, given its arguments': their vector, or else their one scalar
// type, or else what C's arithmetic would make of them.
namespace detail {
template <class... Args> struct common;
template <class A> struct common<A> { using type = as_in_c<A>; };
template <class A, class B> constexpr auto common_of_two() {
    if constexpr (width_of<A> > 1) {
        static_assert(is_same<A, B> || is_scalar<B>, "the vectors have different types");
        return A();
    } else if constexpr (width_of<B> > 1 || is_same<A, B>) return B();
    else return decltype(A() + B())();
}
template <class A, class B, class... Rest>
struct common<A, B, Rest...> : common<decltype(common_of_two<A, B>()), Rest...> {};
}  // namespace detail
template <class... Args> using common_type = typename detail::common<Args...>::type;

// Lane i of an argument, as if it had been converted to G.
template <class G, class A> constexpr lane_type<G> lane_as(const A &argument, int i) {
    if constexpr (width_of<A> > 1) return argument[i];
    else return (lane_type<G>)argument;
}

// Single lanes are real members, so `.x` needs no rewriting and may also be a struct's field.
namespace detail {
template <class T, int N> struct storage;
#define KG_STORAGE(N, slots, ...)                                           \
    template <class T> struct alignas(slots * sizeof(T)) storage<T, N> {    \
        union {                                                             \
            T kg_lanes[slots];                                              \
            __VA_ARGS__                                                     \
        };                                                                  \
    };
KG_STORAGE(2, 2, struct { T x, y; }; struct { T s0, s1; };)
KG_STORAGE(3, 4, struct { T x, y, z; }; struct { T s0, s1, s2; };)
KG_STORAGE(4, 4, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3; };)
KG_STORAGE(8, 8, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3, s4, s5, s6, s7; };)
KG_STORAGE(16, 16, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3, s4, s5, s6, s7, s8, s9; };)
#undef KG_STORAGE
}  // namespace detail

// A swizzle maps lane i of its result to a lane of a vector of n. Size 0 means it does not apply.
namespace swizzle {
template <int... Lanes> struct pick {
    static constexpr int size(int n) {
        return n > 1 && ((Lanes < n) && ...) ? sizeof...(Lanes) : 0;
    }
    static constexpr int source(int, int i) { return (int)(packed() >> 4 * i & 15); }
    static constexpr ulong packed() {
        ulong all = 0;
        int i = 0;
        ((all |= (ulong)Lanes << 4 * i++), ...);
        return all;
    }
};
template <bool Upper, int First, int Stride> struct halved {
    static constexpr int size(int n) { return n > 1 ? (n + 1) / 2 : 0; }
    static constexpr int source(int n, int i) { return Upper * size(n) + First + Stride * i; }
};
using lo = halved<false, 0, 1>;
using hi = halved<true, 0, 1>;
using even = halved<false, 0, 2>;
using odd = halved<false, 1, 2>;
template <class First, class Second> struct then {
    static constexpr int size(int n) { return Second::size(First::size(n)); }
    static constexpr int source(int n, int i) {
        return First::source(n, Second::source(First::size(n), i));
    }
};
template <class Vector, class Swizzle> struct target;
}  // namespace swizzle

template <class T, int N>
struct vec : detail::storage<T, N> {
    vec() = default;
    vec(const vec &) = default;
    // Only an lvalue is assignable: a write to the copy that a swizzle reads must not compile.
    vec &operator=(const vec &) & = default;

    template <class S, when<is_scalar<S>> = 0>
    constexpr vec(S scalar) : detail::storage<T, N>{} {
        static_assert(!is_same<S, bool>,
                      "a bool as a vector is not in the portable subset: cast it to int first");
        KG_EACH_LANE(i, N) this->kg_lanes[i] = (T)scalar;
    }

    template <class A, class B, class... Rest>
    constexpr vec(A a, B b, Rest... rest) : detail::storage<T, N>{} {
        static_assert(width_of<A> + (width_of<B> + ... + width_of<Rest>) == N,
                      "a vector literal has the wrong number of elements");
        int next = 0;
        kg_append(next, a), (kg_append(next, b), ..., kg_append(next, rest));
    }

    template <class V, when<is_same<V, vec>> = 0>
    vec(const volatile V &other) : detail::storage<T, N>{} {
        KG_EACH_LANE(i, N) this->kg_lanes[i] = other.kg_lanes[i];
    }
    template <class = void>
    void operator=(const vec &other) volatile & {
        KG_EACH_LANE(i, N) this->kg_lanes[i] = other[i];
    }
    template <class V, when<is_same<V, vec>> = 0>
    void operator=(const volatile V &other) volatile & {
        KG_EACH_LANE(i, N) this->kg_lanes[i] = other.kg_lanes[i];
    }

    constexpr T &operator[](int i) & { return this->kg_lanes[i]; }
    constexpr const T &operator[](int i) const & { return this->kg_lanes[i]; }

    template <class Swizzle>
    constexpr auto kg_read() const {
        constexpr int size = Swizzle::size(N);
        static_assert(size > 0, "the swizzle names a lane that the vector does not have");
        vec_or_scalar<T, size> result{};
        KG_EACH_LANE(i, size) lane_of(result, i) = this->kg_lanes[Swizzle::source(N, i)];
        return result;
    }
    template <class Swizzle>
    auto kg_read() const volatile { return vec(*this).template kg_read<Swizzle>(); }
    template <class Swizzle>
    swizzle::target<vec, Swizzle> kg_write() & { return {*this}; }

  private:
    template <class Part>
    constexpr void kg_append(int &next, Part part) {
        static_assert(is_scalar<Part> || is_same<lane_type<Part>, T>,
                      "a vector in a vector literal must have the literal's element type");
        KG_EACH_LANE(i, width_of<Part>) this->kg_lanes[next++] = (T)lane_of(part, i);
    }
};

// A swizzle on the left of an assignment. It writes its own lanes and no others.
template <class Vector, class Swizzle>
struct swizzle::target {
    static constexpr int size = Swizzle::size(width_of<Vector>);
    static_assert(size > 0, "the swizzle names a lane that the vector does not have");
    using value = vec_or_scalar<lane_type<Vector>, size>;
    Vector &vector;

    value read() const { return vector.template kg_read<Swizzle>(); }
    value operator=(value from) {
        KG_EACH_LANE(i, size) vector[Swizzle::source(width_of<Vector>, i)] = lane_of(from, i);
        return from;
    }
#define KG_UPDATE(op)                             \
    template <class B> value operator op(B b) {   \
        value changed = read();                   \
        changed op b;                             \
        return *this = changed;                   \
    }
    KG_UPDATE(+=) KG_UPDATE(-=) KG_UPDATE(*=) KG_UPDATE(/=) KG_UPDATE(%=)
    KG_UPDATE(&=) KG_UPDATE(|=) KG_UPDATE(^=) KG_UPDATE(<<=) KG_UPDATE(>>=)
#undef KG_UPDATE
    value operator++() { return *this += 1; }
    value operator--() { return *this -= 1; }
    value operator++(int) { value old = read(); return ++*this, old; }
    value operator--(int) { value old = read(); return --*this, old; }
};

// `(T)(a, b)` becomes `literal<T>{a, b}.value`. Braces keep the order of a scalar's comma operator.
template <class T>
struct literal {
    plain<T> value;
    template <class... Parts>
    constexpr literal(Parts... parts) : value(build(parts...)) {}

  private:
    template <class... Parts>
    static constexpr plain<T> build(Parts... parts) {
        if constexpr (width_of<plain<T>> > 1) return plain<T>(parts...);
        else return (plain<T>)((parts, ...));
    }
};

template <class T> constexpr T value_of(T x) { return x; }
template <class T>
constexpr int vec_step_of = width_of<plain<T>> == 3 ? 4 : width_of<plain<T>>;

#define KG_VECTOR_NAMES(T)                                                        \
    using T##2 = vec<T, 2>; using T##3 = vec<T, 3>; using T##4 = vec<T, 4>;       \
    using T##8 = vec<T, 8>; using T##16 = vec<T, 16>;
KG_VECTOR_NAMES(char) KG_VECTOR_NAMES(uchar) KG_VECTOR_NAMES(short) KG_VECTOR_NAMES(ushort)
KG_VECTOR_NAMES(int) KG_VECTOR_NAMES(uint) KG_VECTOR_NAMES(long) KG_VECTOR_NAMES(ulong)
KG_VECTOR_NAMES(half) KG_VECTOR_NAMES(float) KG_VECTOR_NAMES(double)
#undef KG_VECTOR_NAMES

}  // namespace kg
