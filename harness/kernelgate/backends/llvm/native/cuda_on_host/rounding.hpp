// Arithmetic and conversions in each of IEEE 754's rounding modes. numerics.cpp has the bodies.
#pragma once

namespace kg::cuda {

// Named by CUDA's suffixes, and numbered as in the host's <fenv.h>.
enum class Rounding { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };

#pragma GCC visibility push(hidden)
namespace rounded {
#define KG_ARITHMETIC(T)                         \
    [[gnu::const]] T add(Rounding, T, T);        \
    [[gnu::const]] T mul(Rounding, T, T);        \
    [[gnu::const]] T div(Rounding, T, T);        \
    [[gnu::const]] T fma(Rounding, T, T, T);     \
    [[gnu::const]] T sqrt(Rounding, T);
KG_ARITHMETIC(float) KG_ARITHMETIC(double)
#undef KG_ARITHMETIC

[[gnu::const]] float to_float(Rounding, double);
[[gnu::const]] float to_float(Rounding, long long);
[[gnu::const]] float to_float(Rounding, unsigned long long);
[[gnu::const]] double to_double(Rounding, long long);
[[gnu::const]] double to_double(Rounding, unsigned long long);
}  // namespace rounded
#pragma GCC visibility pop

}  // namespace kg::cuda
