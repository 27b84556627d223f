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

// A GPU's compiler inlines a function again for each lane. For a long function that takes seconds
// and gains little, so the lanes of a wide vector call one copy of it.
enum class length { moderate, lengthy, huge };

template <class G> constexpr bool is_inlined(length function) {
#if defined(KG_CUDA) || defined(KG_HIP)
    constexpr bool of_doubles = is_double<lane_type<G>>;
    if (function == length::moderate) return width_of<G> <= (of_doubles ? 4 : 16);
    if (function == length::lengthy) return width_of<G> <= (of_doubles ? 2 : 4);
    return width_of<G> == 1;
#else
    return true;
#endif
}

}  // namespace math

#define KG_ONE_COPY(name)                                           \
    namespace math {                                                \
    template <class... T>                                           \
    __attribute__((noinline)) auto one_copy_of_##name(T... x) {     \
        return math::name(x...);                                    \
    }                                                               \
    }
// The body of a function that gives a G. The last arguments are those of lane i.
#define KG_APPLY(name, its_length, ...)                              \
    {                                                                \
        if constexpr (math::is_inlined<G>(math::length::its_length)) \
            KG_LANEWISE(G, math::name(__VA_ARGS__))                  \
        else                                                         \
            KG_LANEWISE(G, math::one_copy_of_##name(__VA_ARGS__))    \
    }

#define KG_HEAD(name, arity, gentype)                                                     \
    template <class... A, when<sizeof...(A) == arity> = 0, class G = math::gentype<A...>> \
    G name(A... arguments)

// gentype f(gentype), f(gentype, gentype) and f(gentype, gentype, gentype)
#define KG_MATH(name, arity) \
    KG_HEAD(name, arity, gentype) KG_LANEWISE(G, math::name(lane_as<G>(arguments, i)...))
KG_MATH(ceil, 1) KG_MATH(fabs, 1) KG_MATH(floor, 1) KG_MATH(rint, 1) KG_MATH(round, 1)
KG_MATH(trunc, 1) KG_MATH(copysign, 2) KG_MATH(fdim, 2) KG_MATH(fmax, 2) KG_MATH(fmin, 2)
KG_MATH(fma, 3) KG_MATH(mad, 3)

#define KG_LONG_MATH(name, arity, length) \
    KG_ONE_COPY(name)                     \
    KG_HEAD(name, arity, gentype) KG_APPLY(name, length, lane_as<G>(arguments, i)...)
#define KG_MODERATE(name, arity) KG_LONG_MATH(name, arity, moderate)
KG_MODERATE(exp, 1) KG_MODERATE(exp10, 1) KG_MODERATE(exp2, 1) KG_MODERATE(rsqrt, 1)
KG_MODERATE(sqrt, 1) KG_MODERATE(maxmag, 2) KG_MODERATE(minmag, 2)

#define KG_LENGTHY(name, arity) KG_LONG_MATH(name, arity, lengthy)
KG_LENGTHY(acos, 1) KG_LENGTHY(acosh, 1) KG_LENGTHY(asin, 1) KG_LENGTHY(asinh, 1)
KG_LENGTHY(atan, 1) KG_LENGTHY(atanh, 1) KG_LENGTHY(cbrt, 1) KG_LENGTHY(cos, 1)
KG_LENGTHY(cosh, 1) KG_LENGTHY(cospi, 1) KG_LENGTHY(erf, 1) KG_LENGTHY(erfc, 1)
KG_LENGTHY(expm1, 1) KG_LENGTHY(log, 1) KG_LENGTHY(log10, 1) KG_LENGTHY(log1p, 1)
KG_LENGTHY(log2, 1) KG_LENGTHY(logb, 1) KG_LENGTHY(sin, 1) KG_LENGTHY(sinh, 1)
KG_LENGTHY(sinpi, 1) KG_LENGTHY(tan, 1) KG_LENGTHY(tanh, 1)
KG_LENGTHY(atan2, 2) KG_LENGTHY(hypot, 2) KG_LENGTHY(nextafter, 2) KG_LENGTHY(pow, 2)
KG_LENGTHY(powr, 2)

// These have loops or many branches, or work in double whatever their type.
#define KG_HUGE(name, arity) KG_LONG_MATH(name, arity, huge)
KG_HUGE(acospi, 1) KG_HUGE(asinpi, 1) KG_HUGE(atanpi, 1) KG_HUGE(lgamma, 1) KG_HUGE(tanpi, 1)
KG_HUGE(tgamma, 1) KG_HUGE(atan2pi, 2) KG_HUGE(fmod, 2) KG_HUGE(remainder, 2)

// half_f, which is the full-precision function here, and native_f
#define KG_MATH_FAST(name, arity)                                    \
    KG_HEAD(native_##name, arity, float_gentype)                     \
    KG_LANEWISE(G, math::native_##name(lane_as<G>(arguments, i)...)) \
    KG_HEAD(half_##name, arity, float_gentype)
#define KG_FAST(name, arity) \
    KG_MATH_FAST(name, arity) KG_LANEWISE(G, math::name(lane_as<G>(arguments, i)...))
#define KG_FAST_LENGTHY(name, arity) \
    KG_MATH_FAST(name, arity) KG_APPLY(name, lengthy, lane_as<G>(arguments, i)...)
KG_FAST(exp, 1) KG_FAST(exp10, 1) KG_FAST(exp2, 1) KG_FAST(recip, 1) KG_FAST(rsqrt, 1)
KG_FAST(sqrt, 1) KG_FAST(divide, 2)
KG_FAST_LENGTHY(cos, 1) KG_FAST_LENGTHY(log, 1) KG_FAST_LENGTHY(log10, 1)
KG_FAST_LENGTHY(log2, 1) KG_FAST_LENGTHY(sin, 1) KG_FAST_LENGTHY(tan, 1) KG_FAST_LENGTHY(powr, 2)

// gentype f(gentype, intn), where a scalar stands for intn too
#define KG_MATH_WITH_INT(name, length)             \
    KG_ONE_COPY(name)                              \
    template <class X, class G = math::gentype<X>> \
    G name(X x, with_lanes<G, int> n) KG_APPLY(name, length, lane_of(x, i), lane_of(n, i))
KG_MATH_WITH_INT(ldexp, lengthy) KG_MATH_WITH_INT(pown, huge) KG_MATH_WITH_INT(rootn, huge)

// gentype f(gentype, gentype *), where the pointer picks the overload
#define KG_MATH_STORING(name, length)            \
    KG_ONE_COPY(name)                            \
    template <class G, class = math::gentype<G>> \
    G name(plain<G> x, G* second) KG_APPLY(name, length, lane_of(x, i), &lane_of(*second, i))
KG_MATH_STORING(fract, moderate) KG_MATH_STORING(modf, moderate) KG_MATH_STORING(sincos, lengthy)

// gentype f(gentype, intn *)
#define KG_MATH_STORING_INT(name, length)          \
    KG_ONE_COPY(name)                              \
    template <class X, class G = math::gentype<X>> \
    G name(X x, with_lanes<G, int>* second)        \
        KG_APPLY(name, length, lane_of(x, i), &lane_of(*second, i))
KG_MATH_STORING_INT(frexp, lengthy) KG_MATH_STORING_INT(lgamma_r, huge)

KG_ONE_COPY(remquo)
template <class X, class Y, class G = math::gentype<X, Y>>
G remquo(X x, Y y, with_lanes<G, int>* quotient)
    KG_APPLY(remquo, huge, lane_as<G>(x, i), lane_as<G>(y, i), &lane_of(*quotient, i))

template <class X, class Ints = with_lanes<math::gentype<X>, int>>
Ints ilogb(X x) KG_LANEWISE(Ints, math::ilogb(lane_of(x, i)))

// The code's type picks the result's: ushort for half, uint for float, ulong for double.
template <class Code, class G = with_lanes<Code, decltype(math::nan(lane_type<Code>()))>>
G nan(Code code) KG_LANEWISE(G, math::nan(lane_of(code, i)))

#undef KG_ONE_COPY
#undef KG_APPLY
#undef KG_HEAD
#undef KG_MATH
#undef KG_LONG_MATH
#undef KG_MODERATE
#undef KG_LENGTHY
#undef KG_HUGE
#undef KG_MATH_FAST
#undef KG_FAST
#undef KG_FAST_LENGTHY
#undef KG_MATH_WITH_INT
#undef KG_MATH_STORING
#undef KG_MATH_STORING_INT

}  // namespace kg
