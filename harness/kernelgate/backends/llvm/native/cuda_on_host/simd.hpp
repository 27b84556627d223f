// Intrinsics that work on each byte or halfword of a word, and the DPX family.
#pragma once

// `result` is an expression in the elements `a`, `b` and `c`, which are ints.
#define KG_EACH_ELEMENT(T, x, y, z, result)                                        \
    unsigned all = 0;                                                              \
    for (int at = 0, bits = 8 * sizeof(T); at < 32; at += bits) {                  \
        [[maybe_unused]] const int a = (T)(x >> at), b = (T)(y >> at), c = (T)(z >> at); \
        all |= ((result) & ((1u << bits) - 1)) << at;                              \
    }                                                                              \
    return all;
#define KG_1(name, T, result) \
    inline unsigned name(unsigned x) { KG_EACH_ELEMENT(T, x, 0, 0, result) }
#define KG_2(name, T, result) \
    inline unsigned name(unsigned x, unsigned y) { KG_EACH_ELEMENT(T, x, y, 0, result) }
#define KG_3(name, T, result) \
    inline unsigned name(unsigned x, unsigned y, unsigned z) { KG_EACH_ELEMENT(T, x, y, z, result) }

#define KG_COMPARISON(name, T, op) KG_2(__vset##name, T, a op b) KG_2(__vcmp##name, T, -(a op b))
#define KG_ORDERED(suffix, T)                                                      \
    KG_COMPARISON(lt##suffix, T, <) KG_COMPARISON(le##suffix, T, <=)               \
    KG_COMPARISON(gt##suffix, T, >) KG_COMPARISON(ge##suffix, T, >=)               \
    KG_2(__vmin##suffix, T, min(a, b)) KG_2(__vmax##suffix, T, max(a, b))          \
    KG_2(__vabsdiff##suffix, T, abs(a - b))                                        \
    KG_2(__vavg##suffix, T, (a + b + (a + b >= 0)) >> 1)                           \
    inline unsigned __vsad##suffix(unsigned x, unsigned y) {                       \
        unsigned sum = 0;                                                          \
        for (int at = 0; at < 32; at += 8 * sizeof(T)) sum += abs((T)(x >> at) - (T)(y >> at)); \
        return sum;                                                                \
    }
#define KG_WIDTH(n, T, most)                                                       \
    KG_ORDERED(s##n, signed T) KG_ORDERED(u##n, unsigned T)                        \
    KG_COMPARISON(eq##n, T, ==) KG_COMPARISON(ne##n, T, !=)                        \
    KG_1(__vabs##n, signed T, abs(a)) KG_1(__vabsss##n, signed T, min(abs(a), most)) \
    KG_1(__vneg##n, signed T, -a) KG_1(__vnegss##n, signed T, min(-a, most))       \
    KG_2(__vadd##n, T, a + b) KG_2(__vsub##n, T, a - b)                            \
    KG_2(__vaddss##n, signed T, min(max(a + b, ~most), most))                      \
    KG_2(__vsubss##n, signed T, min(max(a - b, ~most), most))                      \
    KG_2(__vaddus##n, unsigned T, min(a + b, 2 * most + 1))                        \
    KG_2(__vsubus##n, unsigned T, max(a - b, 0))                                   \
    KG_2(__vhaddu##n, unsigned T, (a + b) >> 1)
KG_WIDTH(2, short, 0x7fff) KG_WIDTH(4, char, 0x7f)

// Host code has the DPX family too. A sum wraps before it is compared.
#pragma clang attribute push(__attribute__((host)), apply_to = function)
#define KG_OF_WORDS(pick, keeps, suffix, T)                                        \
    inline T __vi##pick##3_##suffix(T a, T b, T c) { return pick(pick(a, b), c); } \
    inline T __viadd##pick##_##suffix(T a, T b, T c) { return pick(T(unsigned(a) + b), c); } \
    inline T __vib##pick##_##suffix(T a, T b, bool *first) { return (*first = a keeps b) ? a : b; }
#define KG_OF_HALVES(pick, keeps, suffix, T)                                       \
    KG_3(__vi##pick##3_##suffix, T, pick(pick(a, b), c))                           \
    KG_3(__viadd##pick##_##suffix, T, pick((T)(a + b), c))                         \
    inline unsigned __vib##pick##_##suffix(unsigned x, unsigned y, bool *high, bool *low) { \
        *high = (T)(x >> 16) keeps (T)(y >> 16);                                   \
        *low = (T)x keeps (T)y;                                                    \
        return __vi##pick##3_##suffix(x, y, y);                                    \
    }
#define KG_DPX(pick, keeps)                                                        \
    KG_OF_WORDS(pick, keeps, s32, int) KG_OF_WORDS(pick, keeps, u32, unsigned)     \
    KG_OF_HALVES(pick, keeps, s16x2, short) KG_OF_HALVES(pick, keeps, u16x2, unsigned short) \
    inline int __vi##pick##_s32_relu(int a, int b) { return max(pick(a, b), 0); }  \
    inline int __vi##pick##3_s32_relu(int a, int b, int c) {                       \
        return max(__vi##pick##3_s32(a, b, c), 0);                                 \
    }                                                                              \
    inline int __viadd##pick##_s32_relu(int a, int b, int c) {                     \
        return max(__viadd##pick##_s32(a, b, c), 0);                               \
    }                                                                              \
    KG_2(__vi##pick##_s16x2_relu, short, max(pick(a, b), 0))                       \
    KG_3(__vi##pick##3_s16x2_relu, short, max(pick(pick(a, b), c), 0))             \
    KG_3(__viadd##pick##_s16x2_relu, short, max(pick(short(a + b), c), 0))
KG_DPX(min, <=) KG_DPX(max, >=)
#pragma clang attribute pop

#undef KG_EACH_ELEMENT
#undef KG_1
#undef KG_2
#undef KG_3
#undef KG_COMPARISON
#undef KG_ORDERED
#undef KG_WIDTH
#undef KG_OF_WORDS
#undef KG_OF_HALVES
#undef KG_DPX
