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

}  // namespace

extern "C" {
_Float16 __truncdfhf2(double value) { return __builtin_bit_cast(_Float16, half_bits(value)); }
_Float16 __truncsfhf2(float value) { return __truncdfhf2(value); }
float __extendhfsf2(_Float16 value) { return widen(value); }
double __extendhfdf2(_Float16 value) { return widen(value); }
// -ffast-math turns some calls of pow into these.
float __powisf2(float base, int power) { return integer_power(base, power); }
double __powidf2(double base, int power) { return integer_power(base, power); }
}
