// Evaluates one of a table's expressions. The test defines CASES, with a CASE for each.
typedef unsigned long long Bits;

template <class T> __device__ T as(Bits bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T> __device__ Bits bits_of(T value) {
    Bits bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

__device__ unsigned __int128 wide(Bits high, Bits low) { return (unsigned __int128)high << 64 | low; }
__device__ Bits folded(unsigned __int128 x) { return Bits(x >> 64) * 3 + Bits(x); }

// `v` holds the arguments too. `s`, `t`, `n`, `p` and `q` take results that come by pointer.
#define CASE(number, T, ...)                                                  \
    case number: {                                                            \
        T a = as<T>(w), b = as<T>(x), c = as<T>(y), d = as<T>(z), s, t;       \
        T v[] = {a, b, c, d};                                                 \
        result = bits_of((__VA_ARGS__));                                      \
        break;                                                                \
    }

extern "C" __global__ void evaluate(Bits *out, const Bits *in, int number) {
    const Bits *own = in + 4 * threadIdx.x, w = own[0], x = own[1], y = own[2], z = own[3];
    Bits result = 0;
    int n;
    bool p, q;
    switch (number) { CASES }
    out[threadIdx.x] = result;
}
