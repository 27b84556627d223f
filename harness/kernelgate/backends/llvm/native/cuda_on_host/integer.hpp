// Integer functions and intrinsics.
#pragma once

#define KG_MIN_MAX(least, most, Result, A, B)                                         \
    __host__ inline Result least(A a, B b) { return (Result)a < (Result)b ? a : b; }  \
    __host__ inline Result most(A a, B b) { return (Result)a > (Result)b ? a : b; }
// Mixed signs compare as unsigned.
#define KG_SIGNS(S)                                                                   \
    KG_MIN_MAX(min, max, S, S, S) KG_MIN_MAX(min, max, unsigned S, unsigned S, unsigned S) \
    KG_MIN_MAX(min, max, unsigned S, S, unsigned S) KG_MIN_MAX(min, max, unsigned S, unsigned S, S)
KG_SIGNS(int) KG_SIGNS(long) KG_SIGNS(long long)
KG_MIN_MAX(umin, umax, unsigned, unsigned, unsigned)
KG_MIN_MAX(llmin, llmax, long long, long long, long long)
KG_MIN_MAX(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
#undef KG_SIGNS
#undef KG_MIN_MAX

inline int abs(int x) { return x < 0 ? -x : x; }
inline long abs(long x) { return x < 0 ? -x : x; }
inline long long abs(long long x) { return x < 0 ? -x : x; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }

namespace kg::cuda {
#ifdef KG_AMD
using BitCount = unsigned;
#else
using BitCount = int;
#endif
}  // namespace kg::cuda

inline kg::cuda::BitCount __popc(unsigned x) { return __builtin_popcount(x); }
inline kg::cuda::BitCount __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline kg::cuda::BitCount __ffs(int x) { return __builtin_ffs(x); }
inline kg::cuda::BitCount __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

inline int __mulhi(int a, int b) { return long(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return size_t(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return __uint128_t(a) * b >> 64;
}
inline int __mul24(int a, int b) {
    return unsigned(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __hadd(int a, int b) { return (long(a) + b) >> 1; }
inline int __rhadd(int a, int b) { return (long(a) + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (long(a) + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (long(a) + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return abs(long(a) - b) + sum; }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return abs(long(a) - b) + sum; }

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return (size_t(high) << 32 | low) << min(by, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return (size_t(high) << 32 | low) >> min(by, 32u);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_lc(low, high, by & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_rc(low, high, by & 31);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    for (int i = 0; i < 4; ++i)
        result |= ((size_t(high) << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

#ifndef KG_AMD
// The place of the `count`th set bit from `base` on, downward if that is negative.
inline unsigned __fns(unsigned mask, unsigned base, int count) {
    if (!count) return base < 32 && mask >> base & 1 ? base : ~0u;
    const int step = count < 0 ? -1 : 1;
    for (unsigned at = base; at < 32; at += step)
        if (mask >> at & 1 && !(count -= step)) return at;
    return ~0u;
}
__host__ inline unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__host__ inline unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__host__ inline unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
#endif

#if KG_NVIDIA_SINCE(61)
#define KG_DOT_PRODUCTS(T, Bytes, Halves)                                                      \
    inline T __dp4a(Bytes a, Bytes b, T sum) {                                                 \
        return unsigned(sum) + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                  \
    }                                                                                          \
    inline T __dp2a_lo(Halves a, Bytes b, T sum) { return unsigned(sum) + a.x * b.x + a.y * b.y; } \
    inline T __dp2a_hi(Halves a, Bytes b, T sum) { return unsigned(sum) + a.x * b.z + a.y * b.w; } \
    KG_OF_WORDS(__dp4a, T, Bytes, Bytes)                                                       \
    KG_OF_WORDS(__dp2a_lo, T, Halves, Bytes) KG_OF_WORDS(__dp2a_hi, T, Halves, Bytes)
#define KG_OF_WORDS(name, T, A, B)                                                             \
    inline T name(T a, T b, T sum) {                                                           \
        return name(__builtin_bit_cast(A, a), __builtin_bit_cast(B, b), sum);                  \
    }
KG_DOT_PRODUCTS(int, char4, short2) KG_DOT_PRODUCTS(unsigned, uchar4, ushort2)
#undef KG_OF_WORDS
#undef KG_DOT_PRODUCTS
#endif
