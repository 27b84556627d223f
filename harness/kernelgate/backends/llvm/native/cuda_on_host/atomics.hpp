// A thread is never interrupted, so an atomic is a plain update. The overloads are CUDA's.
#pragma once

#define KG_ATOMIC(name, T, updated)                                       \
    inline T name(T *place, T x) {                                        \
        const T old = *static_cast<volatile T *>(place);                  \
        *place = updated;                                                 \
        return old;                                                       \
    }                                                                     \
    inline T name##_block(T *place, T x) { return name(place, x); }       \
    inline T name##_system(T *place, T x) { return name(place, x); }
#define KG_ORDERED(T) \
    KG_ATOMIC(atomicMin, T, x < old ? x : old) KG_ATOMIC(atomicMax, T, x > old ? x : old)
#define KG_BITWISE(T)                                                     \
    KG_ATOMIC(atomicAnd, T, old & x) KG_ATOMIC(atomicOr, T, old | x)      \
    KG_ATOMIC(atomicXor, T, old ^ x)
#define KG_SUMS(T) KG_ATOMIC(atomicAdd, T, old + x) KG_ATOMIC(atomicExch, T, x)
#define KG_CAS(name, T)                                                   \
    inline T name(T *place, T expected, T x) {                            \
        const T old = *static_cast<volatile T *>(place);                  \
        if (old == expected) *place = x;                                  \
        return old;                                                       \
    }
#define KG_INTEGER(T)                                                     \
    KG_SUMS(T) KG_ORDERED(T) KG_BITWISE(T)                                \
    KG_CAS(atomicCAS, T) KG_CAS(atomicCAS_block, T) KG_CAS(atomicCAS_system, T)

KG_INTEGER(int) KG_INTEGER(unsigned) KG_INTEGER(unsigned long long)
KG_ORDERED(long long) KG_BITWISE(long long)
KG_SUMS(float) KG_ATOMIC(atomicAdd, double, old + x)
KG_ATOMIC(atomicSub, int, old - x) KG_ATOMIC(atomicSub, unsigned, old - x)
KG_ATOMIC(atomicInc, unsigned, old >= x ? 0 : old + 1)
KG_ATOMIC(atomicDec, unsigned, old == 0 || old > x ? x : old - 1)
KG_CAS(atomicCAS, unsigned short)

#undef KG_ATOMIC
#undef KG_ORDERED
#undef KG_BITWISE
#undef KG_SUMS
#undef KG_CAS
#undef KG_INTEGER
