// What compiled kernels need and libc lacks. The compiler's own runtime library has the
// arithmetic, but pip's clang takes seconds to build that, and a system may not have one.

namespace {

// Rounds to nearest even. Going through float would round a double twice.
unsigned short half_bits(double value) {
    auto bits = __builtin_bit_cast(unsigned long, value);
    unsigned sign = bits >> 48 & 0x8000;
    int exponent = int(bits >> 52 & 0x7ff) - 1023;
    unsigned long fraction = bits & ((1ul << 52) - 1);
    if (exponent == 1024 && fraction) return sign | 0x7e00 | fraction >> 42;
    if (exponent > 15) return sign | 0x7c00;
    if (exponent < -25) return sign;

    bool subnormal = exponent < -14;
    int dropped = subnormal ? 28 - exponent : 42;
    unsigned long significand = fraction | 1ul << 52;
    significand += (1ul << (dropped - 1)) - 1 + (significand >> dropped & 1);
    // The leading one, and any carry out of the rounding, add to the exponent field.
    return sign | ((subnormal ? 0 : (exponent + 14) << 10) + (significand >> dropped));
}

float widen(_Float16 value) {
    unsigned bits = __builtin_bit_cast(unsigned short, value);
    unsigned sign = (bits & 0x8000) << 16, magnitude = bits & 0x7fff;
    unsigned wide = magnitude >= 0x7c00   ? magnitude << 13 | 0x7f800000
                    : magnitude >= 0x0400 ? (magnitude << 13) + ((127 - 15) << 23)
                                          : __builtin_bit_cast(unsigned, magnitude * 0x1p-24f);
    return __builtin_bit_cast(float, sign | wide);
}

template <class T> T integer_power(T base, int power) {
    T result = 1;
    for (int rest = power; rest; rest /= 2, base *= base)
        if (rest & 1) result *= base;
    return power < 0 ? 1 / result : result;
}

// Long division, a bit at a time.
__uint128_t divide(__uint128_t rest, __uint128_t by, __uint128_t *remainder) {
    __uint128_t quotient = 0;
    for (int bit = 127; bit >= 0; --bit)
        if (rest >> bit >= by) rest -= by << bit, quotient |= __uint128_t(1) << bit;
    *remainder = rest;
    return quotient;
}

__uint128_t magnitude_of(__int128 value) { return value < 0 ? -__uint128_t(value) : value; }

// The bits that do not fit in 64 are kept as one, so that there is only one rounding.
template <class T> T from_wide(__uint128_t value) {
    T scale = 1;
    for (; value >> 64; scale *= 2) value = value >> 1 | (value & 1);
    return T((unsigned long)value) * scale;
}

// Toward zero.
__uint128_t to_wide(double value) {
    const double size = __builtin_fabs(value);
    if (!(size < 0x1p128)) return -1;
    const unsigned long high = size * 0x1p-64, low = size - high * 0x1p64;
    const __uint128_t whole = __uint128_t(high) << 64 | low;
    return value < 0 ? -whole : whole;
}

}  // namespace

extern "C" {
_Float16 __truncdfhf2(double value) { return __builtin_bit_cast(_Float16, half_bits(value)); }
_Float16 __truncsfhf2(float value) { return __truncdfhf2(value); }
float __extendhfsf2(_Float16 value) { return widen(value); }
double __extendhfdf2(_Float16 value) { return widen(value); }
// -ffast-math turns some calls of pow into these.
float __powisf2(float base, int power) { return integer_power(base, power); }
double __powidf2(double base, int power) { return integer_power(base, power); }

// 128-bit integers.
__uint128_t __udivti3(__uint128_t a, __uint128_t b) { return divide(a, b, &a); }
__uint128_t __umodti3(__uint128_t a, __uint128_t b) { return divide(a, b, &a), a; }
__int128 __divti3(__int128 a, __int128 b) {
    const __uint128_t size = __udivti3(magnitude_of(a), magnitude_of(b));
    return (a < 0) != (b < 0) ? -size : size;
}
__int128 __modti3(__int128 a, __int128 b) { return a - __uint128_t(__divti3(a, b)) * b; }
float __floatuntisf(__uint128_t value) { return from_wide<float>(value); }
double __floatuntidf(__uint128_t value) { return from_wide<double>(value); }
float __floattisf(__int128 x) { return (x < 0 ? -1 : 1) * __floatuntisf(magnitude_of(x)); }
double __floattidf(__int128 x) { return (x < 0 ? -1 : 1) * __floatuntidf(magnitude_of(x)); }
__int128 __fixsfti(float value) { return to_wide(value); }
__int128 __fixdfti(double value) { return to_wide(value); }
__uint128_t __fixunssfti(float value) { return to_wide(value); }
__uint128_t __fixunsdfti(double value) { return to_wide(value); }

// clang reserves these names. All threads share one of the host's, so nothing need be locked.
__uint128_t kg_load_16(const __uint128_t *place, int) asm("__atomic_load_16");
__uint128_t kg_load_16(const __uint128_t *place, int) { return *place; }
void kg_store_16(__uint128_t *, __uint128_t, int) asm("__atomic_store_16");
void kg_store_16(__uint128_t *place, __uint128_t value, int) { *place = value; }
__uint128_t kg_exchange_16(__uint128_t *, __uint128_t, int) asm("__atomic_exchange_16");
__uint128_t kg_exchange_16(__uint128_t *place, __uint128_t value, int) {
    const __uint128_t old = *place;
    return *place = value, old;
}
bool kg_swap_16(__uint128_t *, __uint128_t *, __uint128_t, int, int) asm("__atomic_compare_exchange_16");
bool kg_swap_16(__uint128_t *place, __uint128_t *expected, __uint128_t value, int, int) {
    const bool same = *place == *expected;
    same ? *place = value : *expected = *place;
    return same;
}
}

#ifdef KG_CUDA
#include "cuda_on_host/numerics.cpp"
#endif
