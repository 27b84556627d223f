// Barriers, fences and warp functions.
#pragma once
#include "threads.hpp"

#define KG_AT kg::cuda::Place at = {}

inline void __syncthreads(KG_AT) { kg::cuda::barrier(__func__, false, at); }
inline int __syncthreads_count(int p, KG_AT) { return kg::cuda::barrier(__func__, p, at).agreed; }
inline int __syncthreads_or(int p, KG_AT) { return kg::cuda::barrier(__func__, p, at).agreed > 0; }
inline int __syncthreads_and(int p, KG_AT) { return !kg::cuda::barrier(__func__, !p, at).agreed; }

inline void __threadfence() { kg::cuda::fence(true); }
inline void __threadfence_block() { kg::cuda::fence(false); }
inline void __threadfence_system() { __threadfence(); }

namespace kg::cuda {

template <class T> unsigned long bits_of(T value) {
    unsigned long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

inline unsigned lanes_with(const Meeting &met, unsigned long value) {
    unsigned found = 0;
    for (int i = 0; i < LANES; ++i) found |= unsigned(met.values[i] == value) << i;
    return found & met.lanes;
}

inline unsigned vote(const char *function, unsigned mask, bool predicate, Place at) {
    return lanes_with(meet(function, mask, predicate, at), true);
}

enum class Shuffle { index, up, down, butterfly };

// As PTX defines `shfl.sync`, which reads five bits of the operand.
inline int source_lane(Shuffle kind, int operand, int width) {
    const int own = lane, first = own & -width, last = first + width - 1, by = operand & 31;
    switch (kind) {
    case Shuffle::index: return first + (by & (width - 1));
    case Shuffle::up: return own - by >= first ? own - by : own;
    case Shuffle::down: return own + by <= last ? own + by : own;
    default: return (own ^ by) <= last ? own ^ by : own;
    }
}

template <class T>
T shuffle(const char *function, Shuffle kind, unsigned mask, T value, int operand, int width,
          Place at) {
    if (width < 1 || width > LANES || width & (width - 1))
        fail("the width of a shuffle must be a power of two, up to 32", at);
    const int from = source_lane(kind, operand, width);
    const Meeting &met = meet(function, mask, bits_of(value), at);
    // CUDA leaves an absent lane's value undefined. Sound code may fetch it, and never uses it.
    const unsigned long bits = met.lanes >> from & 1 ? met.values[from] : ~0ul;
    __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof value);
    return value;
}

template <class T, class Join>
T reduce(const char *function, unsigned mask, T value, Place at, Join join) {
    const Meeting &met = meet(function, mask, bits_of(value), at);
    for (unsigned i = 0; i < LANES; ++i)
        if (met.lanes >> i & 1 && i != lane) value = join(value, T(met.values[i]));
    return value;
}

}  // namespace kg::cuda

inline void __syncwarp(unsigned mask = ~0u, KG_AT) { kg::cuda::meet(__func__, mask, 0, at); }
inline unsigned __activemask(KG_AT) { return kg::cuda::converged(at); }
inline unsigned __ballot_sync(unsigned mask, int p, KG_AT) {
    return kg::cuda::vote(__func__, mask, p, at);
}
inline int __any_sync(unsigned mask, int p, KG_AT) {
    return kg::cuda::vote(__func__, mask, p, at) != 0;
}
inline int __all_sync(unsigned mask, int p, KG_AT) {
    return !kg::cuda::vote(__func__, mask, !p, at);
}
inline int __uni_sync(unsigned mask, int p, KG_AT) {
    const kg::cuda::Meeting &met = kg::cuda::meet(__func__, mask, p != 0, at);
    return kg::cuda::lanes_with(met, p != 0) == met.lanes;
}

#define KG_SHUFFLE(name, kind, T)                                                        \
    inline T name(unsigned mask, T x, int operand, int width = 32, KG_AT) {              \
        return kg::cuda::shuffle(#name, kg::cuda::Shuffle::kind, mask, x, operand, width, at); \
    }
#define KG_EXCHANGES(T)                                                                  \
    KG_SHUFFLE(__shfl_sync, index, T) KG_SHUFFLE(__shfl_xor_sync, butterfly, T)          \
    KG_SHUFFLE(__shfl_up_sync, up, T) KG_SHUFFLE(__shfl_down_sync, down, T)              \
    inline unsigned __match_any_sync(unsigned mask, T x, KG_AT) {                        \
        const unsigned long bits = kg::cuda::bits_of(x);                                 \
        return kg::cuda::lanes_with(kg::cuda::meet(__func__, mask, bits, at), bits);     \
    }                                                                                    \
    inline unsigned __match_all_sync(unsigned mask, T x, int *same, KG_AT) {             \
        const unsigned long bits = kg::cuda::bits_of(x);                                 \
        const kg::cuda::Meeting &met = kg::cuda::meet(__func__, mask, bits, at);         \
        *same = kg::cuda::lanes_with(met, bits) == met.lanes;                            \
        return *same ? met.lanes : 0;                                                    \
    }
KG_EXCHANGES(int) KG_EXCHANGES(unsigned) KG_EXCHANGES(long) KG_EXCHANGES(unsigned long)
KG_EXCHANGES(long long) KG_EXCHANGES(unsigned long long) KG_EXCHANGES(float) KG_EXCHANGES(double)
#undef KG_EXCHANGES
#undef KG_SHUFFLE

#define KG_REDUCE(name, T, joined)                                                       \
    inline T __reduce_##name##_sync(unsigned mask, T x, KG_AT) {                         \
        return kg::cuda::reduce(__func__, mask, x, at, [](T a, T b) { return joined; }); \
    }
KG_REDUCE(add, int, a + b) KG_REDUCE(add, unsigned, a + b)
KG_REDUCE(min, int, a < b ? a : b) KG_REDUCE(min, unsigned, a < b ? a : b)
KG_REDUCE(max, int, a > b ? a : b) KG_REDUCE(max, unsigned, a > b ? a : b)
KG_REDUCE(and, unsigned, a & b) KG_REDUCE(or, unsigned, a | b) KG_REDUCE(xor, unsigned, a ^ b)
#undef KG_REDUCE
#undef KG_AT
