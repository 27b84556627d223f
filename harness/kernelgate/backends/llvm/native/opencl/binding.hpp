// What the definitions that binding.py writes are made of.
#pragma once
#include <kernelgate/portable.hpp>

#define KG_BOUND extern "C" __attribute__((always_inline)) inline

namespace kg::binding {

// A vector as clang's OpenCL mode passes it.
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

template <class T> struct passed { using type = T; };
template <class T, int N> struct passed<vec<T, N>> { using type = Vector<T, N>; };
template <class T> using Passed = typename passed<T>::type;

// Between clang's types and the dialect's. A sampler's bits or an event stand in a pointer's place.
template <class To, class From> __attribute__((always_inline)) inline To as(From from) {
    if constexpr (is_same<To, From> || (is_scalar<To> && is_scalar<From>)) {
        return (To)from;
    } else if constexpr (is_scalar<To> != is_scalar<From> && (is_pointer<To> || is_pointer<From>)) {
        return (To)(size_t)from;
    } else {
        return __builtin_bit_cast(To, from);
    }
}

}  // namespace kg::binding

#include <opencl/printf.hpp>

namespace kg {

template <class T> T kg_div(T x, T y) { return detail::quotient(x, y); }
template <class T> T kg_rem(T x, T y) { return detail::modulus(x, y); }

KG_BOUND void *__translate_sampler_initializer(uint bits) { return binding::as<void *>(bits); }

}  // namespace kg
