// PTX's types and modifiers, and how an instruction reads and writes a register.
#pragma once
#include "runtime.hpp"

struct Index {
    unsigned x, y, z;
};
#pragma GCC visibility push(hidden)
extern const Index threadIdx, blockIdx, blockDim, gridDim;
#pragma GCC visibility pop

namespace kg::ptx {

// PTX's own words. A comparison is the set of the outcomes for which it holds.
enum Modifier {
    RN, RZ, RM, RP, RNA, INTEGRAL, APPROX, FTZ, SAT, SATFINITE, RELU, XORSIGN, ABS,
    LT, EQ, GT, NAN, FINITE, INFINITE, NUMBER, NOTANUMBER, NORMAL, SUBNORMAL,
    HI, LO, WIDE, CC, L, CLAMP, SHIFTAMT, F4E, B4E, RC8, ECL, ECR, RC16,
    AND, OR, XOR, ADD, INC, DEC, MIN, MAX, EXCH, POPC,
    GLOBAL, LOCAL, CONST, SHARED, TO, VOLATILE, RELAXED, ACQUIRE, RELEASE, CTA,
    ARRIVE, ARRIVE_DROP, NOINC, EXPECT_TX, COMPLETE_TX, PARITY,
    UP, DOWN, BFLY, ALL, ANY, UNI, BALLOT, TRANS, ROW, COL, A, B, C, D,
};

template <Modifier... Given> struct With {
    static constexpr bool has(Modifier wanted) { return ((Given == wanted) || ...); }
};

template <class Bits, int Width, int Exponent, int Fraction, Top Largest = Top::infinities>
struct Narrow {
    static constexpr Format FORMAT = {Width, Exponent, Fraction, Fraction != 0, Largest};
    Bits bits;
};

using pred = bool;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using f32 = float;
using f64 = double;
using f16 = Narrow<u16, 16, 5, 10>;
using bf16 = Narrow<u16, 16, 8, 7>;
using tf32 = Narrow<u32, 32, 8, 10>;
using e5m2 = Narrow<u8, 8, 5, 2>;
using e4m3 = Narrow<u8, 8, 4, 3, Top::one_nan>;
using ue8m0 = Narrow<u8, 8, 8, 0, Top::one_nan>;
using e3m2 = Narrow<u8, 8, 3, 2, Top::numbers>;
using e2m3 = Narrow<u8, 8, 2, 3, Top::numbers>;
using e2m1 = Narrow<u8, 4, 2, 1, Top::numbers>;
template <bool Signed> struct Nibble {
    static constexpr Format FORMAT = {4, 0, 0, Signed};
};
using s4 = Nibble<true>;
using u4 = Nibble<false>;

template <class T> struct Pair {
    T low, high;
};
using f16x2 = Pair<f16>;
using bf16x2 = Pair<bf16>;

template <class T> constexpr Format format_of() {
    if constexpr (__is_integral(T)) return {8 * sizeof(T), 0, 0, __is_signed(T)};
    else if constexpr (__is_same(T, f32)) return {32, 8, 23, true};
    else if constexpr (__is_same(T, f64)) return {64, 11, 52, true};
    else return T::FORMAT;
}
template <class T> constexpr int WIDTH = format_of<T>().width;

template <class T, int N> struct Array {
    T values[N];
    T operator[](int i) const { return values[i]; }
};

// The result of an instruction that can also set a predicate, as in `d|p`.
template <class T> struct Flagged {
    T value;
    bool flag;
};

// A signed integer's are extended, as in a register that is wider than its instruction's type.
template <class T> u64 bits_of(T value) {
    if constexpr (__is_integral(T) || __is_pointer(T)) return u64(value);
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}
template <class T> u64 bits_of(Array<T, 1> only) { return bits_of(only[0]); }
template <class T> u64 bits_of(Flagged<T> both) { return bits_of(both.value); }

template <class T, class Register> T get(Register source) {
    const u64 bits = bits_of(source);
    if constexpr (__is_integral(T) || __is_pointer(T)) return T(bits);
    T value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

template <class Register, class T> void put(Register &destination, T value) {
    destination = get<Register>(value);
}

template <class T> u64 low_bits(u64 bits) { return bits & ~0ul >> (64 - WIDTH<T>); }
template <class T> T part(u64 both, int which) {
    return get<T>(low_bits<T>(both >> which * WIDTH<T>));
}

template <class T> u64 pair(T low, T high) {
    return low_bits<T>(bits_of(low)) | low_bits<T>(bits_of(high)) << WIDTH<T>;
}
inline Flagged<bool> pair(Flagged<bool> low, Flagged<bool> high) { return {low.value, high.value}; }

// The first is the lowest.
template <class T, class... Rest> u64 joined(T first, Rest... rest) {
    if constexpr (sizeof...(Rest) == 0) return first;
    else return first | joined(rest...) << WIDTH<T>;
}

inline u32 thread_number() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline u64 workspace() { return u64(cuda::grid_workspace()); }
inline u32 warp_number() { return thread_number() / 32; }
inline u32 lanes_eq() { return 1u << cuda::lane; }
inline u32 lanes_lt() { return lanes_eq() - 1; }
inline u32 lanes_le() { return lanes_lt() | lanes_eq(); }
inline u32 lanes_ge() { return ~lanes_lt(); }
inline u32 lanes_gt() { return ~lanes_le(); }

}  // namespace kg::ptx
