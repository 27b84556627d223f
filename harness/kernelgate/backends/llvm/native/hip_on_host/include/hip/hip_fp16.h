// HIP's half and half2. Each operation is made in double, which is wide enough to round only once.
#pragma once
#pragma clang attribute push(__attribute__((device)), apply_to = function)

struct __half_raw { unsigned short x; };
struct alignas(4) __half2_raw { unsigned short x, y; };

struct __half {
    unsigned short __x;

    __half() = default;
    constexpr __half(__half_raw raw) : __x(raw.x) {}
    __half(double x) : __x(x != x ? 0x7fff : __builtin_bit_cast(unsigned short, _Float16(x))) {}
    operator __half_raw() const { return {__x}; }
    operator float() const { return __builtin_bit_cast(_Float16, __x); }
    operator float() const volatile { return __half(__half_raw{__x}); }
};

struct alignas(4) __half2 {
    __half x, y;

    __half2() = default;
    constexpr __half2(const __half &x, const __half &y) : x(x), y(y) {}
    constexpr __half2(__half2_raw raw) : x(__half_raw{raw.x}), y(__half_raw{raw.y}) {}
    operator __half2_raw() const { return {x.__x, y.__x}; }
};

typedef __half half;
typedef __half2 half2;

inline half __ushort_as_half(unsigned short x) { return __half_raw{x}; }
inline half __short_as_half(short x) { return __ushort_as_half(x); }
inline unsigned short __half_as_ushort(half x) { return x.__x; }
inline short __half_as_short(half x) { return x.__x; }

namespace kg::cuda {
inline double wide(half x) { return float(x); }

// `direction` is 1 for upward and -1 for downward.
inline half round_half(double x, int direction) {
    half nearest = x;
    if ((wide(nearest) - x) * direction < 0) nearest.__x += signbit(x) == (direction < 0) ? 1 : -1;
    return nearest;
}
}  // namespace kg::cuda

// ---- Conversions

#define KG_TO_HALF(name, T)                                                                  \
    inline half __##name##2half_rn(T x) { return x; }                                        \
    inline half __##name##2half_ru(T x) { return kg::cuda::round_half(x, 1); }               \
    inline half __##name##2half_rd(T x) { return kg::cuda::round_half(x, -1); }              \
    inline half __##name##2half_rz(T x) { return kg::cuda::round_half(x, x > 0 ? -1 : 1); }
#define KG_INTEGER(name, T)                                                                  \
    KG_TO_HALF(name, T)                                                                      \
    inline T __half2##name##_rn(half x) { return kg::cuda::to_integer<T>(rintf(x)); }        \
    inline T __half2##name##_rz(half x) { return kg::cuda::to_integer<T>(float(x)); }        \
    inline T __half2##name##_ru(half x) { return kg::cuda::to_integer<T>(ceilf(x)); }        \
    inline T __half2##name##_rd(half x) { return kg::cuda::to_integer<T>(floorf(x)); }
KG_TO_HALF(float, float) KG_INTEGER(short, short) KG_INTEGER(ushort, unsigned short)
KG_INTEGER(int, int) KG_INTEGER(uint, unsigned)
KG_INTEGER(ll, long long) KG_INTEGER(ull, unsigned long long)
#undef KG_INTEGER
#undef KG_TO_HALF

inline half __float2half(float x) { return x; }
inline half __double2half(double x) { return x; }
inline float __half2float(half x) { return x; }
inline half2 make_half2(half x, half y) { return {x, y}; }
inline half2 __halves2half2(half x, half y) { return {x, y}; }
inline half2 __half2half2(half x) { return {x, x}; }
inline half2 __float2half2_rn(float x) { return {x, x}; }
inline half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
inline float2 __half22float2(half2 v) { return {v.x, v.y}; }
inline half __low2half(half2 v) { return v.x; }
inline half __high2half(half2 v) { return v.y; }
inline float __low2float(half2 v) { return v.x; }
inline float __high2float(half2 v) { return v.y; }
inline half2 __low2half2(half2 v) { return {v.x, v.x}; }
inline half2 __high2half2(half2 v) { return {v.y, v.y}; }
inline half2 __lows2half2(half2 a, half2 b) { return {a.x, b.x}; }
inline half2 __highs2half2(half2 a, half2 b) { return {a.y, b.y}; }
inline half2 __lowhigh2highlow(half2 v) { return {v.y, v.x}; }

// ---- Arithmetic

#define KG_UNARY(one, two, result)                                                           \
    inline half one(half h) { const double x = kg::cuda::wide(h); return result; }           \
    inline half2 two(half2 v) { return {one(v.x), one(v.y)}; }
#define KG_BINARY(one, two, result)                                                          \
    inline half one(half g, half h) {                                                        \
        const double a = kg::cuda::wide(g), b = kg::cuda::wide(h);                           \
        return result;                                                                       \
    }                                                                                        \
    inline half2 two(half2 a, half2 b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define KG_FUSED(one, two, result)                                                           \
    inline half one(half a, half b, half c) {                                                \
        const half x = kg::cuda::wide(a) * kg::cuda::wide(b) + kg::cuda::wide(c);            \
        return result;                                                                       \
    }                                                                                        \
    inline half2 two(half2 a, half2 b, half2 c) { return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)}; }
#define KG_OPERATOR(T, sign, function)                                                       \
    inline T operator sign(const T &a, const T &b) { return function(a, b); }                \
    inline T &operator sign##=(T &a, const T &b) { return a = function(a, b); }
#define KG_ARITHMETIC(sign, name)                                                            \
    KG_BINARY(__h##name, __h##name##2, a sign b)                                             \
    KG_BINARY(__h##name##_rn, __h##name##2_rn, a sign b)                                     \
    KG_BINARY(__h##name##_sat, __h##name##2_sat, __saturatef(half(a sign b)))                \
    KG_OPERATOR(half, sign, __h##name) KG_OPERATOR(half2, sign, __h##name##2)
#define KG_MATH(name) KG_UNARY(h##name, h2##name, name(x))
KG_ARITHMETIC(+, add) KG_ARITHMETIC(-, sub) KG_ARITHMETIC(*, mul)
KG_BINARY(__hdiv, __h2div, a / b) KG_OPERATOR(half, /, __hdiv) KG_OPERATOR(half2, /, __h2div)
KG_BINARY(__hmin, __hmin2, min(a, b)) KG_BINARY(__hmax, __hmax2, max(a, b))
KG_UNARY(__hneg, __hneg2, -x) KG_UNARY(__habs, __habs2, fabs(x)) KG_UNARY(hrcp, h2rcp, 1 / x)
KG_FUSED(__hfma, __hfma2, x) KG_FUSED(__hfma_sat, __hfma2_sat, __saturatef(x))
KG_MATH(exp) KG_MATH(exp10) KG_MATH(log) KG_MATH(log2) KG_MATH(log10) KG_MATH(sin) KG_MATH(cos)
KG_MATH(sqrt) KG_MATH(rsqrt) KG_MATH(exp2) KG_MATH(tanh) KG_MATH(floor) KG_MATH(ceil)
KG_MATH(trunc) KG_MATH(rint)
#undef KG_MATH
#undef KG_ARITHMETIC
#undef KG_OPERATOR
#undef KG_FUSED
#undef KG_BINARY
#undef KG_UNARY

inline half operator+(const half &x) { return x; }
inline half operator-(const half &x) { return __hneg(x); }
inline half2 operator+(const half2 &v) { return v; }
inline half2 operator-(const half2 &v) { return __hneg2(v); }
inline half &operator++(half &x) { return x += half(1); }
inline half &operator--(half &x) { return x -= half(1); }
inline half operator++(half &x, int) { const half old = x; ++x; return old; }
inline half operator--(half &x, int) { const half old = x; --x; return old; }

// ---- Comparisons. Those that end in `u` are true of NaN.

#define KG_TEST(name, result)                                                                \
    inline bool __h##name(half g, half h) { const float a = g, b = h; return result; }       \
    inline half2 __h##name##2(half2 a, half2 b) {                                            \
        return half2(__h##name(a.x, b.x), __h##name(a.y, b.y));                             \
    }                                                                                        \
    inline bool __hb##name##2(half2 a, half2 b) {                                          \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                   \
    }
#define KG_COMPARE(sign, name, used)                                                         \
    KG_TEST(name, a sign b && a == a && b == b) KG_TEST(name##u, a sign b || a != a || b != b) \
    inline bool operator sign(const half &a, const half &b) { return __h##used(a, b); }      \
    inline bool operator sign(const half2 &a, const half2 &b) { return __hb##used##2(a, b); }
KG_COMPARE(==, eq, eq) KG_COMPARE(!=, ne, neu) KG_COMPARE(<, lt, lt) KG_COMPARE(<=, le, le)
KG_COMPARE(>, gt, gt) KG_COMPARE(>=, ge, ge)
#undef KG_COMPARE
#undef KG_TEST
inline bool __hisnan(half x) { return isnan(float(x)); }
inline half2 __hisnan2(half2 v) { return half2(__hisnan(v.x), __hisnan(v.y)); }
inline int __hisinf(half x) { return !isinf(float(x)) ? 0 : signbit(float(x)) ? -1 : 1; }

// ---- Between threads

#define KG_LANES(Operand) Operand operand, int width = kg::cuda::LANES, kg::cuda::Place at = {}
#define KG_MASKED(name, kind, T, Operand)                                                    \
    inline T name##_sync(kg::cuda::GivenMask mask, T x, KG_LANES(Operand)) {                 \
        return kg::cuda::shuffle(__func__, kg::cuda::Shuffle::kind, mask, x, operand, width, at); \
    }
#define KG_ACTIVE(name, kind, T, Operand)                                                    \
    inline T name(T x, KG_LANES(Operand)) {                                                  \
        return kg::cuda::shuffle_active(kg::cuda::Shuffle::kind, x, operand, width, at);     \
    }
#define KG_SHUFFLES(form, T)                                                                 \
    form(__shfl, index, T, int) form(__shfl_xor, butterfly, T, int)                          \
    form(__shfl_up, up, T, unsigned) form(__shfl_down, down, T, unsigned)
KG_SHUFFLES(KG_MASKED, half) KG_SHUFFLES(KG_MASKED, half2)
KG_SHUFFLES(KG_ACTIVE, half) KG_SHUFFLES(KG_ACTIVE, half2)
#undef KG_SHUFFLES
#undef KG_ACTIVE
#undef KG_MASKED
#undef KG_LANES

#define KG_ADD(name, T)                                                                      \
    inline T name(T *place, T x) { return kg::cuda::update(place, [x](T old) { return old += x; }); }
KG_ADD(unsafeAtomicAdd, half) KG_ADD(unsafeAtomicAdd, half2)
#undef KG_ADD

// HIP has these cache hints for halves alone.
#define KG_LOAD(name) \
    inline half name(const half *from) { return *from; } \
    inline half2 name(const half2 *from) { return *from; }
KG_LOAD(__ldca) KG_LOAD(__ldcg) KG_LOAD(__ldcs)
#undef KG_LOAD
#pragma clang attribute pop
