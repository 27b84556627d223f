// OpenCL C's math built-ins, for half, float, double and their vectors.
//
// This file decides which calls are valid and applies a function lane by lane. The functions
// themselves are in math_scalar.hpp. Each name is one template, which keeps parsing quick.
#pragma once
#include <kernelgate/math_scalar.hpp>
#include <kernelgate/types.hpp>

namespace kg {
namespace math {

// The type whose overload OpenCL C picks: the widest argument's, and floating before integer.
template <class... Args> struct leading;
template <class A> struct leading<A> { using type = A; };
template <class A, class B, class... Rest>
struct leading<A, B, Rest...>
    : leading<either<(width_of<A> > 1 || (is_floating<A> && width_of<B> == 1)), A, B>, Rest...> {};

// Integers convert to that type, and any scalar widens to a vector. Nothing else converts.
template <class... Args> struct overload {
    using type = typename leading<Args...>::type;
    static_assert(is_floating<lane_type<type>>,
                  "a math function needs a half, float or double argument: add a cast");
    static_assert(((is_same<Args, type> || is_integer<Args> ||
                    (is_scalar<Args> && width_of<type> > 1)) && ...),
                  "the arguments of a math function have different types: add a cast");
};
template <class... Args> using gentype = typename overload<Args...>::type;

// The half_ and native_ functions have only float overloads, so any scalar converts.
template <class... Args> struct float_overload {
    using type = with_lanes<typename leading<Args...>::type, float>;
    static_assert(((is_same<Args, type> || is_scalar<Args>) && ...),
                  "half_ and native_ functions take float vectors of one width");
};
template <class... Args> using float_gentype = typename float_overload<Args...>::type;

// Whether the lanes of a G call one copy of a function. noinline_math.hpp sets it.
template <class G> constexpr bool calls_one_copy = false;

}  // namespace math

#define KG_ONE_COPY(name)                                       \
    namespace math {                                            \
    template <class... T>                                       \
    __attribute__((noinline)) auto one_copy_of_##name(T... x) { \
        return math::name(x...);                                \
    }                                                           \
    }
// The body of a function that gives a G. The last arguments are those of lane i.
#define KG_APPLY(name, ...)                                       \
    {                                                             \
        if constexpr (math::calls_one_copy<G>)                    \
            KG_LANEWISE(G, math::one_copy_of_##name(__VA_ARGS__)) \
        else                                                      \
            KG_LANEWISE(G, math::name(__VA_ARGS__))               \
    }

#define KG_MATH_AS(name, scalar, arity, gentype)                                       \
    template <class... A, when<sizeof...(A) == arity> = 0, class G = math::gentype<A...>> \
    G name(A... arguments) KG_APPLY(scalar, lane_as<G>(arguments, i)...)

// gentype f(gentype), f(gentype, gentype) and f(gentype, gentype, gentype)
#define KG_MATH(name, arity) KG_ONE_COPY(name) KG_MATH_AS(name, name, arity, gentype)
KG_MATH(acos, 1) KG_MATH(acosh, 1) KG_MATH(acospi, 1) KG_MATH(asin, 1) KG_MATH(asinh, 1)
KG_MATH(asinpi, 1) KG_MATH(atan, 1) KG_MATH(atanh, 1) KG_MATH(atanpi, 1) KG_MATH(cbrt, 1)
KG_MATH(ceil, 1) KG_MATH(cos, 1) KG_MATH(cosh, 1) KG_MATH(cospi, 1) KG_MATH(erf, 1)
KG_MATH(erfc, 1) KG_MATH(exp, 1) KG_MATH(exp10, 1) KG_MATH(exp2, 1) KG_MATH(expm1, 1)
KG_MATH(fabs, 1) KG_MATH(floor, 1) KG_MATH(lgamma, 1) KG_MATH(log, 1) KG_MATH(log10, 1)
KG_MATH(log1p, 1) KG_MATH(log2, 1) KG_MATH(logb, 1) KG_MATH(rint, 1) KG_MATH(round, 1)
KG_MATH(rsqrt, 1) KG_MATH(sin, 1) KG_MATH(sinh, 1) KG_MATH(sinpi, 1) KG_MATH(sqrt, 1)
KG_MATH(tan, 1) KG_MATH(tanh, 1) KG_MATH(tanpi, 1) KG_MATH(tgamma, 1) KG_MATH(trunc, 1)

KG_MATH(atan2, 2) KG_MATH(atan2pi, 2) KG_MATH(copysign, 2) KG_MATH(fdim, 2) KG_MATH(fmax, 2)
KG_MATH(fmin, 2) KG_MATH(fmod, 2) KG_MATH(hypot, 2) KG_MATH(maxmag, 2) KG_MATH(minmag, 2)
KG_MATH(nextafter, 2) KG_MATH(pow, 2) KG_MATH(powr, 2) KG_MATH(remainder, 2)

KG_MATH(fma, 3) KG_MATH(mad, 3)

// half_f, which is the full-precision function here, and native_f
KG_ONE_COPY(divide) KG_ONE_COPY(recip)
#define KG_MATH_FAST(name, arity)                        \
    KG_ONE_COPY(native_##name)                           \
    KG_MATH_AS(half_##name, name, arity, float_gentype)  \
    KG_MATH_AS(native_##name, native_##name, arity, float_gentype)
KG_MATH_FAST(cos, 1) KG_MATH_FAST(exp, 1) KG_MATH_FAST(exp10, 1) KG_MATH_FAST(exp2, 1)
KG_MATH_FAST(log, 1) KG_MATH_FAST(log10, 1) KG_MATH_FAST(log2, 1) KG_MATH_FAST(recip, 1)
KG_MATH_FAST(rsqrt, 1) KG_MATH_FAST(sin, 1) KG_MATH_FAST(sqrt, 1) KG_MATH_FAST(tan, 1)
KG_MATH_FAST(divide, 2) KG_MATH_FAST(powr, 2)

// gentype f(gentype, intn), where a scalar stands for intn too
#define KG_MATH_WITH_INT(name)                     \
    KG_ONE_COPY(name)                              \
    template <class X, class G = math::gentype<X>> \
    G name(X x, with_lanes<G, int> n) KG_APPLY(name, lane_of(x, i), lane_of(n, i))
KG_MATH_WITH_INT(ldexp) KG_MATH_WITH_INT(pown) KG_MATH_WITH_INT(rootn)

// gentype f(gentype, gentype *), where the pointer picks the overload
#define KG_MATH_STORING(name)                            \
    KG_ONE_COPY(name)                                    \
    template <class G, class = math::gentype<G>>         \
    G name(plain<G> x, G* second) KG_APPLY(name, lane_of(x, i), &lane_of(*second, i))
KG_MATH_STORING(fract) KG_MATH_STORING(modf) KG_MATH_STORING(sincos)

// gentype f(gentype, intn *)
#define KG_MATH_STORING_INT(name)                  \
    KG_ONE_COPY(name)                              \
    template <class X, class G = math::gentype<X>> \
    G name(X x, with_lanes<G, int>* second) KG_APPLY(name, lane_of(x, i), &lane_of(*second, i))
KG_MATH_STORING_INT(frexp) KG_MATH_STORING_INT(lgamma_r)

KG_ONE_COPY(remquo)
template <class X, class Y, class G = math::gentype<X, Y>>
G remquo(X x, Y y, with_lanes<G, int>* quotient)
    KG_APPLY(remquo, lane_as<G>(x, i), lane_as<G>(y, i), &lane_of(*quotient, i))

template <class X, class Ints = with_lanes<math::gentype<X>, int>>
Ints ilogb(X x) KG_LANEWISE(Ints, math::ilogb(lane_of(x, i)))

// The code's type picks the result's: ushort for half, uint for float, ulong for double.
template <class Code, class G = with_lanes<Code, decltype(math::nan(lane_type<Code>()))>>
G nan(Code code) KG_LANEWISE(G, math::nan(lane_of(code, i)))

#undef KG_ONE_COPY
#undef KG_APPLY
#undef KG_MATH_AS
#undef KG_MATH
#undef KG_MATH_FAST
#undef KG_MATH_WITH_INT
#undef KG_MATH_STORING
#undef KG_MATH_STORING_INT

}  // namespace kg
