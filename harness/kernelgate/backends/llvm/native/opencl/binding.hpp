// What the definitions that binding.py writes are made of.
#pragma once
#include <sub_groups.hpp>

#include <kernelgate/portable.hpp>
#include <kernelgate/sub_groups.hpp>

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

#include <kernelgate/dot_products.hpp>
#include <opencl/printf.hpp>

namespace kg {

// async_work_group_strided_copy, whose stride is that of its global side.
template <class T>
event_t strided_copy_in(T *to, const T *from, size_t count, size_t stride, event_t event) {
    return detail::copy_share(to, 1, from, stride, count), event;
}
template <class T>
event_t strided_copy_out(T *to, const T *from, size_t count, size_t stride, event_t event) {
    return detail::copy_share(to, stride, from, 1, count), event;
}

// For arithmetic.py.
template <class T> T kg_add(T x, T y) { return x + y; }
template <class T> T kg_sub(T x, T y) { return x - y; }
template <class T> T kg_mul(T x, T y) { return x * y; }
template <class T> T kg_div(T x, T y) { return detail::quotient(x, y); }
template <class T> T kg_rem(T x, T y) { return detail::modulus(x, y); }

inline void *only_in(platform::Space space, void *p) {
    return platform::space_of(p) == space ? p : nullptr;
}
KG_BOUND void *__to_global(void *p) { return only_in(platform::Space::global, p); }
KG_BOUND void *__to_local(void *p) { return only_in(platform::Space::local, p); }
KG_BOUND void *__to_private(void *p) { return only_in(platform::Space::own, p); }
inline cl_mem_fence_flags get_fence(const void *p) {
    return platform::space_of(p) == platform::Space::local ? 1 : 2;
}

KG_BOUND void *__translate_sampler_initializer(uint bits) { return binding::as<void *>(bits); }

}  // namespace kg
