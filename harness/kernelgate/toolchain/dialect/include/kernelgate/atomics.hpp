// atomic_* on 32-bit integers, and atom_* on 32- and 64-bit ones. Each returns the old value.
#pragma once
#include <kernelgate/half.hpp>

namespace kg {
namespace atomics {

template <class T> constexpr bool is_word = is_same<T, int> || is_same<T, uint>;
template <class T> constexpr bool is_long = is_same<T, long> || is_same<T, ulong>;

#ifdef KG_CUDA

// CUDA spells 64 bits `long long`, and has signed forms of only min and max.
template <class T> using bits = either<sizeof(T) == 4, uint, unsigned long long>;
template <class T>
using number = either<is_same<T, long>, long long, either<is_word<T>, T, bits<T>>>;

#define KG_ATOMIC(name, function, Native)                                  \
    template <class T> T fetch_##name(T *p, T x) {                         \
        return bit_copy<T>(::function((Native<T> *)p, bit_copy<Native<T>>(x))); \
    }
KG_ATOMIC(add, atomicAdd, bits) KG_ATOMIC(and, atomicAnd, bits) KG_ATOMIC(or, atomicOr, bits)
KG_ATOMIC(xor, atomicXor, bits) KG_ATOMIC(xchg, atomicExch, bits)
KG_ATOMIC(min, atomicMin, number) KG_ATOMIC(max, atomicMax, number)

template <class T> T fetch_cmpxchg(T *p, T expected, T x) {
    return (T)::atomicCAS((bits<T> *)p, (bits<T>)expected, (bits<T>)x);
}

#else

#define KG_ATOMIC(name) \
    template <class T>  \
    T fetch_##name(T *p, T x) { return __atomic_fetch_##name(p, x, __ATOMIC_RELAXED); }
KG_ATOMIC(add) KG_ATOMIC(and) KG_ATOMIC(or) KG_ATOMIC(xor) KG_ATOMIC(min) KG_ATOMIC(max)

template <class T> T fetch_xchg(T *p, T x) {
    T old;
    __atomic_exchange(p, &x, &old, __ATOMIC_RELAXED);
    return old;
}
template <class T> T fetch_cmpxchg(T *p, T expected, T x) {
    __atomic_compare_exchange_n(p, &expected, x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

#endif
#undef KG_ATOMIC

}  // namespace atomics

#define KG_ATOMIC(name, parameters, call)                                  \
    template <class T, when<atomics::is_word<T>> = 0>                      \
    T atomic_##name parameters { return atomics::call; }                   \
    template <class T, when<atomics::is_word<T> || atomics::is_long<T>> = 0> \
    T atom_##name parameters { return atomics::call; }
KG_ATOMIC(add, (volatile T *p, plain<T> x), fetch_add((T *)p, x))
KG_ATOMIC(sub, (volatile T *p, plain<T> x), fetch_add((T *)p, (T)(0 - (unsigned_like<T>)x)))
KG_ATOMIC(inc, (volatile T *p), fetch_add((T *)p, (T)1))
KG_ATOMIC(dec, (volatile T *p), fetch_add((T *)p, (T)-1))
KG_ATOMIC(min, (volatile T *p, plain<T> x), fetch_min((T *)p, x))
KG_ATOMIC(max, (volatile T *p, plain<T> x), fetch_max((T *)p, x))
KG_ATOMIC(and, (volatile T *p, plain<T> x), fetch_and((T *)p, x))
KG_ATOMIC(or, (volatile T *p, plain<T> x), fetch_or((T *)p, x))
KG_ATOMIC(xor, (volatile T *p, plain<T> x), fetch_xor((T *)p, x))
KG_ATOMIC(xchg, (volatile T *p, plain<T> x), fetch_xchg((T *)p, x))
KG_ATOMIC(cmpxchg, (volatile T *p, plain<T> old, plain<T> x), fetch_cmpxchg((T *)p, old, x))
#undef KG_ATOMIC

template <class T, when<is_same<T, float>> = 0>
T atomic_xchg(volatile T *p, float x) { return atomics::fetch_xchg((T *)p, x); }

}  // namespace kg
