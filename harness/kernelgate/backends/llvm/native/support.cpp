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

// In OpenCL C a constant such as 1ULL has 128 bits, and so has what is computed with it.
using Wide = unsigned __int128;

Wide magnitude(__int128 x) { return x < 0 ? -Wide(x) : x; }

Wide wide_quotient(Wide x, Wide y) {
    if (!y) return 0;
    if (!((x | y) >> 64)) return (unsigned long)x / (unsigned long)y;
    Wide result = 0;
    for (int bit = 127; bit >= 0; --bit)
        if (x >> bit >= y) x -= y << bit, result |= Wide(1) << bit;
    return result;
}

// The bits that are shifted out leave a mark in the lowest, so that it is rounded only once.
template <class T> T from_wide(Wide x) {
    T scale = 1;
    for (; x >> 64; scale *= 2) x = x >> 1 | (x & 1);
    return T((unsigned long)x) * scale;
}

}  // namespace

kg::platform::Space kg::platform::space_of(const void *address) {
    if (host::is_on_a_stack(address)) return Space::own;
    for (unsigned long i = 0; i < host::launch->local_memory_count; ++i) {
        const host::Span span = host::launch->local_memory[i];
        if ((unsigned long)address - (unsigned long)span.start < span.size) return Space::local;
    }
    return Space::global;
}

extern "C" {
_Float16 __truncdfhf2(double value) { return __builtin_bit_cast(_Float16, half_bits(value)); }
_Float16 __truncsfhf2(float value) { return __truncdfhf2(value); }
float __extendhfsf2(_Float16 value) { return widen(value); }
double __extendhfdf2(_Float16 value) { return widen(value); }
Wide __udivti3(Wide x, Wide y) { return wide_quotient(x, y); }
Wide __umodti3(Wide x, Wide y) { return x - wide_quotient(x, y) * y; }
Wide __divti3(__int128 x, __int128 y) {
    const Wide size = wide_quotient(magnitude(x), magnitude(y));
    return (x < 0) == (y < 0) ? size : -size;
}
Wide __modti3(__int128 x, __int128 y) { return x - __divti3(x, y) * y; }
float __floatuntisf(Wide x) { return from_wide<float>(x); }
double __floatuntidf(Wide x) { return from_wide<double>(x); }
float __floattisf(__int128 x) { return (x < 0 ? -1 : 1) * from_wide<float>(magnitude(x)); }
double __floattidf(__int128 x) { return (x < 0 ? -1 : 1) * from_wide<double>(magnitude(x)); }
// -ffast-math turns some calls of pow into these.
float __powisf2(float base, int power) { return integer_power(base, power); }
double __powidf2(double base, int power) { return integer_power(base, power); }
}
