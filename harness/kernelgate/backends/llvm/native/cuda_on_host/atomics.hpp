// CUDA's atomics and their overloads. A thread is never interrupted, so they are the compiler's
// atomics only in order that the race check knows them. It knows `_block` by that name.
#pragma once

namespace kg::cuda {

// The type of a parameter that converts its argument, and has no part in deducing `T`.
template <class T> struct Identity { using Type = T; };
template <class T> using Given = typename Identity<T>::Type;

template <class T> [[gnu::always_inline]] inline T swap_if(T *place, T expected, T x) {
    __atomic_compare_exchange(place, &expected, &x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

template <class T> [[gnu::always_inline]] inline T exchange(T *place, T x) {
    T old;
    __atomic_exchange(place, &x, &old, __ATOMIC_RELAXED);
    return old;
}

template <class T, class Change> [[gnu::always_inline]] inline T update(T *place, Change change) {
    T old;
    __atomic_load(place, &old, __ATOMIC_RELAXED);
    return swap_if(place, old, change(old));
}

}  // namespace kg::cuda

#if KG_NVIDIA_SINCE(60)
#define KG_NAMES(name, T, ...) \
    inline T name __VA_ARGS__ inline T name##_system __VA_ARGS__ inline T name##_block __VA_ARGS__
#elif defined(KG_AMD)
#define KG_NAMES(name, T, ...) inline T name __VA_ARGS__ inline T name##_system __VA_ARGS__
#else
#define KG_NAMES(name, T, ...) inline T name __VA_ARGS__
#endif
#define KG_SCOPES(name, T, parameters, ...) KG_NAMES(name, T, parameters { return __VA_ARGS__; })
#define KG_FETCH(name, T, operation) \
    KG_SCOPES(name, T, (T *place, T x), __atomic_fetch_##operation(place, x, __ATOMIC_RELAXED))
#define KG_UPDATE(name, T, updated) \
    KG_SCOPES(name, T, (T *place, T x), kg::cuda::update(place, [x](T old) { return updated; }))
#define KG_CAS(T) \
    KG_SCOPES(atomicCAS, T, (T *place, T expected, T x), kg::cuda::swap_if(place, expected, x))
#define KG_ORDERED(T) KG_FETCH(atomicMin, T, min) KG_FETCH(atomicMax, T, max)
#define KG_BITWISE(T) \
    KG_FETCH(atomicAnd, T, and) KG_FETCH(atomicOr, T, or) KG_FETCH(atomicXor, T, xor)
#define KG_SUMS(T) \
    KG_FETCH(atomicAdd, T, add) KG_SCOPES(atomicExch, T, (T *place, T x), kg::cuda::exchange(place, x))
#define KG_INTEGER(T) KG_SUMS(T) KG_ORDERED(T) KG_BITWISE(T) KG_CAS(T)

KG_INTEGER(int) KG_INTEGER(unsigned) KG_INTEGER(unsigned long long)
KG_ORDERED(long long) KG_BITWISE(long long)
KG_SUMS(float)
KG_FETCH(atomicSub, int, sub) KG_FETCH(atomicSub, unsigned, sub)
KG_UPDATE(atomicInc, unsigned, old >= x ? 0 : old + 1)
KG_UPDATE(atomicDec, unsigned, old == 0 || old > x ? x : old - 1)
#if KG_NVIDIA_SINCE(60)
KG_FETCH(atomicAdd, double, add)
#endif
#if KG_SINCE(70)
KG_CAS(unsigned short)
#endif
#if KG_NVIDIA_SINCE(90)
// Each element is atomic on its own.
#define KG_ADD(element) __atomic_fetch_add(&place->element, x.element, __ATOMIC_RELAXED)
KG_SCOPES(atomicAdd, float2, (float2 *place, float2 x), {KG_ADD(x), KG_ADD(y)})
KG_SCOPES(atomicAdd, float4, (float4 *place, float4 x), {KG_ADD(x), KG_ADD(y), KG_ADD(z), KG_ADD(w)})

// For any type of 16 bytes that is aligned to them.
#define KG_WIDE(scope)                                                                         \
    template <class T, class = char[sizeof(T) == 16 && alignof(T) >= 16 ? 1 : -1]>             \
    T atomicCAS##scope(T *place, T expected, T x) { return kg::cuda::swap_if(place, expected, x); } \
    template <class T, class = char[sizeof(T) == 16 && alignof(T) >= 16 ? 1 : -1]>             \
    T atomicExch##scope(T *place, T x) { return kg::cuda::exchange(place, x); }
KG_WIDE() KG_WIDE(_block) KG_WIDE(_system)
#undef KG_WIDE
#undef KG_ADD
#endif

#ifdef KG_AMD
#define KG_FLOAT(T)                                                             \
    KG_FETCH(atomicSub, T, sub) KG_CAS(T)                                       \
    KG_UPDATE(atomicMin, T, x < old ? x : old) KG_UPDATE(atomicMax, T, x > old ? x : old)
KG_SUMS(double) KG_FLOAT(float) KG_FLOAT(double)
KG_INTEGER(unsigned long)
KG_FETCH(atomicSub, unsigned long, sub) KG_FETCH(atomicSub, unsigned long long, sub)
#undef KG_FLOAT
#endif

#undef KG_NAMES
#undef KG_SCOPES
#undef KG_FETCH
#undef KG_UPDATE
#undef KG_CAS
#undef KG_ORDERED
#undef KG_BITWISE
#undef KG_SUMS
#undef KG_INTEGER
