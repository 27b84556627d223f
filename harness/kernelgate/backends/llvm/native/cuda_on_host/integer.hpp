// Integer functions and intrinsics.
#pragma once

#define KG_MIN_MAX(least, most, Result, A, B)                                         \
    __host__ inline Result least(A a, B b) { return (Result)a < (Result)b ? a : b; }           \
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
    return (int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8);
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
#if KG_NVIDIA_SINCE(61)
inline int __dp4a(int a, int b, int sum) {
    for (int at = 0; at < 32; at += 8) sum += (signed char)(a >> at) * (signed char)(b >> at);
    return sum;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int at = 0; at < 32; at += 8) sum += (a >> at & 0xff) * (b >> at & 0xff);
    return sum;
}
#endif
