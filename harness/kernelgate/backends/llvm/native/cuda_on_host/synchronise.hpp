// Barriers, fences and warp functions.
#pragma once
#include "threads.hpp"

#define KG_AT kg::cuda::Place at = {}

// clang has a built-in of that name.
#define __syncthreads kg_syncthreads
inline void __syncthreads(KG_AT) { kg::cuda::barrier("__syncthreads", false, at); }
inline int __syncthreads_count(int p, KG_AT) { return kg::cuda::barrier(__func__, p, at).agreed; }
inline int __syncthreads_or(int p, KG_AT) { return kg::cuda::barrier(__func__, p, at).agreed > 0; }
inline int __syncthreads_and(int p, KG_AT) { return !kg::cuda::barrier(__func__, !p, at).agreed; }
#ifndef KG_AMD
// Unlike `__syncthreads`, these may be reached at several places.
inline void __barrier_sync(unsigned id, KG_AT) {
    kg::cuda::named_barrier(__func__, id, 0, true, false, at);
}
inline void __barrier_sync_count(unsigned id, unsigned count, KG_AT) {
    kg::cuda::named_barrier(__func__, id, count, true, false, at);
}
#endif

namespace kg::cuda {

#ifdef KG_AMD
using Mask = unsigned long long;
// HIP refuses a narrower mask, also where a wavefront has 32 lanes.
struct GivenMask {
    Mask lanes;
    template <class T> GivenMask(T mask) : lanes(mask) {
        static_assert(sizeof(T) == 8, "on AMD, the mask of a _sync function must have 64 bits");
    }
    operator Mask() const { return lanes; }
};
#else
using Mask = unsigned;
using GivenMask = Mask;
#endif

inline void fence_in_step(bool device_wide) {
#ifdef KG_LOCKSTEP
    meet_active(0, {});
#endif
    fence(device_wide);
}

template <class T> unsigned long bits_of(T value) {
    unsigned long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

inline Lanes lanes_with(const Meeting &met, unsigned long value) {
    Lanes found = 0;
    for (int i = 0; i < LANES; ++i) found |= Lanes(met.values[i] == value) << i;
    return found & met.lanes;
}

inline Lanes vote(const char *function, Lanes mask, bool predicate, Place at) {
    return lanes_with(meet(function, mask, predicate, at), true);
}

enum class Shuffle { index, up, down, butterfly };

inline int source_lane(Shuffle kind, int operand, int width, Place at) {
    if (width < 1 || width > LANES || width & (width - 1))
        fail(LANES == 32 ? "the width of a shuffle must be a power of two, up to 32"
                         : "the width of a shuffle must be a power of two, up to 64", at);
#ifdef KG_AMD
    const long by = unsigned(operand);
#else
    const long by = operand & 31;  // As PTX defines `shfl.sync`.
#endif
    const int own = lane, first = own & -width, last = first + width - 1;
    switch (kind) {
    case Shuffle::index: return first + (by & (width - 1));
    case Shuffle::up: return own - by >= first ? own - by : own;
    case Shuffle::down: return own + by <= last ? own + by : own;
    default: return (own ^ by) <= last ? own ^ by : own;
    }
}

template <class T> T value_of(const Meeting &met, int from, T value) {
#ifdef KG_AMD
    const unsigned long absent = 0;  // As `ds_bpermute` defines it.
#else
    // CUDA leaves an absent lane's value undefined. Sound code may fetch it, and never uses it.
    const unsigned long absent = ~0ul;
#endif
    const unsigned long bits = met.lanes >> from & 1 ? met.values[from] : absent;
    __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof value);
    return value;
}

template <class T> T shuffle_active(Shuffle kind, T value, int operand, int width, Place at) {
    const int from = source_lane(kind, operand, width, at);
    return value_of(meet_active(bits_of(value), at), from, value);
}

template <class T>
T shuffle(const char *function, Shuffle kind, Lanes mask, T value, int operand, int width,
          Place at) {
    const int from = source_lane(kind, operand, width, at);
    return value_of(meet(function, mask, bits_of(value), at), from, value);
}

template <class T, class Join>
T reduce(const char *function, Lanes mask, T value, Place at, Join join) {
    const Meeting &met = meet(function, mask, bits_of(value), at);
    for (unsigned i = 0; i < LANES; ++i)
        if (met.lanes >> i & 1 && i != lane) value = join(value, T(met.values[i]));
    return value;
}

}  // namespace kg::cuda

inline void __threadfence() { kg::cuda::fence_in_step(true); }
inline void __threadfence_block() { kg::cuda::fence_in_step(false); }
inline void __threadfence_system() { __threadfence(); }

#ifdef KG_AMD
inline void __syncwarp(kg::cuda::GivenMask = ~0ull, KG_AT) { kg::cuda::meet_active(0, at); }
#else
inline void __syncwarp(unsigned mask = ~0u, KG_AT) { kg::cuda::meet(__func__, mask, 0, at); }
#endif
#ifdef KG_LOCKSTEP
inline kg::cuda::Mask __activemask(KG_AT) { return kg::cuda::meet_active(0, at).lanes; }
#else
inline kg::cuda::Mask __activemask(KG_AT) { return kg::cuda::converged(at); }
#endif
inline kg::cuda::Mask __ballot_sync(kg::cuda::GivenMask mask, int p, KG_AT) {
    return kg::cuda::vote(__func__, mask, p, at);
}
inline int __any_sync(kg::cuda::GivenMask mask, int p, KG_AT) {
    return kg::cuda::vote(__func__, mask, p, at) != 0;
}
inline int __all_sync(kg::cuda::GivenMask mask, int p, KG_AT) {
    return !kg::cuda::vote(__func__, mask, !p, at);
}
#ifndef KG_AMD
inline int __uni_sync(kg::cuda::GivenMask mask, int p, KG_AT) {
    const kg::cuda::Meeting &met = kg::cuda::meet(__func__, mask, p != 0, at);
    return kg::cuda::lanes_with(met, p != 0) == met.lanes;
}
#endif

#define KG_SHUFFLE(name, kind, T, Operand)                                               \
    inline T name(kg::cuda::GivenMask mask, T x, Operand by, int width = kg::cuda::LANES, KG_AT) { \
        return kg::cuda::shuffle(#name, kg::cuda::Shuffle::kind, mask, x, by, width, at); \
    }
#define KG_EXCHANGES(T)                                                                  \
    KG_SHUFFLE(__shfl_sync, index, T, int) KG_SHUFFLE(__shfl_xor_sync, butterfly, T, int) \
    KG_SHUFFLE(__shfl_up_sync, up, T, unsigned) KG_SHUFFLE(__shfl_down_sync, down, T, unsigned) \
    KG_MATCHES(T)
#if KG_SINCE(70)
#define KG_MATCHES(T)                                                                    \
    inline kg::cuda::Mask __match_any_sync(kg::cuda::GivenMask mask, T x, KG_AT) {                        \
        const unsigned long bits = kg::cuda::bits_of(x);                                 \
        return kg::cuda::lanes_with(kg::cuda::meet(__func__, mask, bits, at), bits);     \
    }                                                                                    \
    inline kg::cuda::Mask __match_all_sync(kg::cuda::GivenMask mask, T x, int *same, KG_AT) {             \
        const unsigned long bits = kg::cuda::bits_of(x);                                 \
        const kg::cuda::Meeting &met = kg::cuda::meet(__func__, mask, bits, at);         \
        *same = kg::cuda::lanes_with(met, bits) == met.lanes;                            \
        return *same ? met.lanes : 0;                                                    \
    }
#else
#define KG_MATCHES(T)
#endif
KG_EXCHANGES(int) KG_EXCHANGES(unsigned) KG_EXCHANGES(long) KG_EXCHANGES(unsigned long)
KG_EXCHANGES(long long) KG_EXCHANGES(unsigned long long) KG_EXCHANGES(float) KG_EXCHANGES(double)
#undef KG_MATCHES
#undef KG_EXCHANGES
#undef KG_SHUFFLE

#if KG_SINCE(80)
#define KG_REDUCE(name, T, joined)                                                       \
    inline T __reduce_##name##_sync(kg::cuda::GivenMask mask, T x, KG_AT) {                         \
        return kg::cuda::reduce(__func__, mask, x, at, [](T a, T b) { return joined; }); \
    }
KG_REDUCE(add, int, a + b) KG_REDUCE(add, unsigned, a + b)
KG_REDUCE(min, int, a < b ? a : b) KG_REDUCE(min, unsigned, a < b ? a : b)
KG_REDUCE(max, int, a > b ? a : b) KG_REDUCE(max, unsigned, a > b ? a : b)
KG_REDUCE(and, unsigned, a & b) KG_REDUCE(or, unsigned, a | b) KG_REDUCE(xor, unsigned, a ^ b)
#undef KG_REDUCE
#endif
#undef KG_AT
