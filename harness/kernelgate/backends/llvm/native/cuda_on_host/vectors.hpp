// CUDA's vector types, with its sizes and alignments.
#pragma once

// HIP's have constructors: from each element, and from one value for all.
#ifdef KG_AMD
#define KG_MEMBERS(V, T, count, ...)                                            \
    T __VA_ARGS__;                                                              \
    using value_type = T;                                                       \
    using kg_vector = V;                                                        \
    V() = default;                                                              \
    KG_FROM_##count(V, T)
#define KG_FROM_1(V, T) constexpr V(T x) : x(x) {}
#define KG_FROM_2(V, T)                                                         \
    constexpr V(T x, T y) : x(x), y(y) {}                                       \
    constexpr explicit V(T x) : V(x, x) {}
#define KG_FROM_3(V, T)                                                         \
    constexpr V(T x, T y, T z) : x(x), y(y), z(z) {}                            \
    constexpr explicit V(T x) : V(x, x, x) {}
#define KG_FROM_4(V, T)                                                         \
    constexpr V(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}                 \
    constexpr explicit V(T x) : V(x, x, x, x) {}
#else
#define KG_MEMBERS(V, T, count, ...) T __VA_ARGS__;
#endif

#define KG_VECTORS(name, T)                                                     \
    struct name##1 { KG_MEMBERS(name##1, T, 1, x) };                            \
    struct alignas(2 * sizeof(T)) name##2 { KG_MEMBERS(name##2, T, 2, x, y) };  \
    struct name##3 { KG_MEMBERS(name##3, T, 3, x, y, z) };                      \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                \
        KG_MEMBERS(name##4, T, 4, x, y, z, w)                                   \
    };                                                                          \
    constexpr name##1 make_##name##1(T x) { return {x}; }                       \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }               \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }       \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
KG_VECTORS(char, signed char) KG_VECTORS(uchar, unsigned char)
KG_VECTORS(short, short) KG_VECTORS(ushort, unsigned short)
KG_VECTORS(int, int) KG_VECTORS(uint, unsigned)
KG_VECTORS(long, long) KG_VECTORS(ulong, unsigned long)
KG_VECTORS(longlong, long long) KG_VECTORS(ulonglong, unsigned long long)
KG_VECTORS(float, float) KG_VECTORS(double, double)
#undef KG_VECTORS
#undef KG_MEMBERS

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
