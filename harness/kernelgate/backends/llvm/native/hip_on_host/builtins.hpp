// What hip_runtime.h declares and CUDA lacks. cuda_on_host/builtins.hpp includes it.
#pragma once
#include "vectors.hpp"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define KG_AT kg::cuda::Place at = {}

inline unsigned __lane_id() { return kg::cuda::lane; }
inline unsigned long __lanemask_eq() { return 1ul << __lane_id(); }
inline unsigned long __lanemask_lt() { return __lanemask_eq() - 1; }
inline unsigned long __lanemask_gt() { return kg::cuda::ALL_LANES & -(__lanemask_eq() << 1); }
inline unsigned long long __ballot64(int p, KG_AT) { return __ballot(p, at); }

template <class T> unsigned long long __match_any(T x, KG_AT) {
    const unsigned long bits = kg::cuda::bits_of(x);
    return kg::cuda::lanes_with(kg::cuda::meet_active(bits, at), bits);
}
template <class T> unsigned long long __match_all(T x, int *same, KG_AT) {
    const unsigned long long equal = __match_any(x, at);
    *same = equal == __activemask(at);
    return *same ? equal : 0;
}

inline void __builtin_amdgcn_wave_barrier(KG_AT) { kg::cuda::meet_active(0, at); }
inline void __builtin_amdgcn_fence(int, const char *scope) {
    // The narrower ones are "workgroup", "wavefront" and "singlethread".
    *scope == 'w' || *scope == 's' ? __threadfence_block() : __threadfence();
}
inline void __builtin_amdgcn_s_sleep(int) {}
inline unsigned __builtin_amdgcn_wavefrontsize() { return warpSize; }
inline int __builtin_amdgcn_readfirstlane(int x, KG_AT) {
    const kg::cuda::Meeting &met = kg::cuda::meet_active(x, at);
    return met.values[__builtin_ctzll(met.lanes)];
}
inline int __builtin_amdgcn_ds_bpermute(int address, int x, KG_AT) {
    return __shfl(x, address >> 2, warpSize, at);
}
inline unsigned __builtin_amdgcn_mbcnt_lo(unsigned mask, unsigned sum) {
    return __popc(mask & __lanemask_lt()) + sum;
}
inline unsigned __builtin_amdgcn_mbcnt_hi(unsigned mask, unsigned sum) {
    return __popc(mask & __lanemask_lt() >> 32) + sum;
}

// Dot products of four bytes. With `clamp`, the sum saturates.
inline int __builtin_amdgcn_sudot4(bool a_signed, int a, bool b_signed, int b, int c, bool clamp) {
    long sum = c;
    for (int at = 0; at < 32; at += 8)
        sum += (a_signed ? (signed char)(a >> at) : a >> at & 0xff) *
               (b_signed ? (signed char)(b >> at) : b >> at & 0xff);
    return clamp ? max(min(sum, long(__INT_MAX__)), -1l - __INT_MAX__) : sum;
}
inline int __builtin_amdgcn_sdot4(int a, int b, int c, bool clamp) {
    return __builtin_amdgcn_sudot4(true, a, true, b, c, clamp);
}
inline unsigned __builtin_amdgcn_udot4(unsigned a, unsigned b, unsigned c, bool clamp) {
    const long sum = long(c) + __builtin_amdgcn_sudot4(false, a, false, b, 0, false);
    return clamp ? min(sum, long(~0u)) : sum;
}

inline unsigned __bitextract_u32(unsigned x, unsigned first, unsigned count) {
    return x >> (first & 31) & ((1u << (count & 31)) - 1);
}
inline unsigned long __bitextract_u64(unsigned long x, unsigned first, unsigned count) {
    return x >> (first & 63) & ((1ul << (count & 63)) - 1);
}

[[noreturn]] inline void abort(KG_AT) { kg::cuda::fail("abort was called", at); }
#undef KG_AT

// The unsafe ones differ only on memory that is shared with the host.
#define KG_ALIASES(name, T)                                               \
    inline T unsafeAtomic##name(T *place, T x) { return atomic##name(place, x); } \
    inline T safeAtomic##name(T *place, T x) { return atomic##name(place, x); }
KG_ALIASES(Add, float) KG_ALIASES(Min, float) KG_ALIASES(Max, float)
KG_ALIASES(Add, double) KG_ALIASES(Min, double) KG_ALIASES(Max, double)
#undef KG_ALIASES
inline void atomicAddNoRet(float *place, float x) { atomicAdd(place, x); }
