// Casts between a static type and one that is named at run time, as tensor libraries write them.
// Each kernel instantiates a conversion for every pair, so one helper that lacks `__device__`
// fails the build.
#include <cuda_fp16.h>

#define HOST_DEVICE __host__ __device__

struct alignas(2) Half {
    unsigned short bits;

    Half() = default;
    HOST_DEVICE Half(float x) : bits(__half_raw(__float2half(x)).x) {}
    HOST_DEVICE operator float() const {
        __half_raw raw;
        raw.x = bits;
        return __half2float(raw);
    }
};

template <class Part> struct alignas(2 * sizeof(Part)) Complex {
    Part re, im;

    Complex() = default;
    HOST_DEVICE constexpr Complex(Part real, Part imaginary = Part()) : re(real), im(imaginary) {}
    template <class Other>
    HOST_DEVICE explicit constexpr Complex(const Complex<Other> &z) : re(z.re), im(z.im) {}
    HOST_DEVICE constexpr Part real() const { return re; }
    HOST_DEVICE explicit constexpr operator bool() const { return re != 0 || im != 0; }
};

// In the order of TYPES in test_casting.py.
#define EACH_TYPE(X)                                                                         \
    X(bool, bool) X(uchar, unsigned char) X(char, signed char) X(short, short) X(int, int)   \
    X(long, long long) X(half, Half) X(float, float) X(double, double)                       \
    X(complex64, Complex<float>) X(complex128, Complex<double>)

enum class Tag : int {
#define ENUMERATOR(name, Type) is_##name,
    EACH_TYPE(ENUMERATOR)
};

template <class Type> constexpr bool is_complex = false;
template <class Part> constexpr bool is_complex<Complex<Part>> = true;

// A complex number gives its real part to a type that has no other.
template <bool Drop> struct Imaginary {
    template <class From> HOST_DEVICE static constexpr From keep(From x) { return x; }
};
template <> struct Imaginary<true> {
    template <class From> HOST_DEVICE static constexpr auto keep(From z) { return z.real(); }
};

template <class To, class From> struct Cast {
    HOST_DEVICE static To apply(From x) {
        return static_cast<To>(Imaginary<is_complex<From> && !is_complex<To>>::keep(x));
    }
};
template <class Part> struct Cast<bool, Complex<Part>> {
    HOST_DEVICE static bool apply(Complex<Part> z) { return static_cast<bool>(z); }
};

template <class To, class From> HOST_DEVICE inline To convert(From x) {
    return Cast<To, From>::apply(x);
}

template <class To> HOST_DEVICE inline To fetch_and_cast(Tag tag, const void *from, int i) {
    switch (tag) {
#define FETCH(name, Type) \
    case Tag::is_##name: return convert<To>(static_cast<const Type *>(from)[i]);
        EACH_TYPE(FETCH)
    }
    return To();
}

template <class From> HOST_DEVICE inline void cast_and_store(Tag tag, void *to, int i, From x) {
    switch (tag) {
#define STORE(name, Type) \
    case Tag::is_##name: static_cast<Type *>(to)[i] = convert<Type>(x); return;
        EACH_TYPE(STORE)
    }
}

#define KERNELS(name, Type)                                                                \
    extern "C" __global__ void fetch_##name(const void *x, Type *out, Tag tag, int n) {    \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                               \
        if (i < n) out[i] = fetch_and_cast<Type>(tag, x, i);                               \
    }                                                                                      \
    extern "C" __global__ void store_##name(const Type *x, void *out, Tag tag, int n) {    \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                               \
        if (i < n) cast_and_store(tag, out, i, x[i]);                                      \
    }
EACH_TYPE(KERNELS)
