// For test_cuda_meaning.py. These run on llvm and on a GPU.
#include <cuda_fp16.h>
#include <stdint.h>

constexpr unsigned ALL = 0xffffffff;

// The place for this thread's results, `count` of them.
template <class T> __device__ T *row(T *out, int count) {
    const int own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return out + (block * blockDim.x * blockDim.y * blockDim.z + own) * count;
}
template <class T, class... Value> __device__ void put(T *out, Value... values) {
    out = row(out, sizeof...(values));
    ((*out++ = T(values)), ...);
}

// ---- Threads and memory

__global__ void indices(int *out) {
    const int own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    put(out, blockIdx.z, blockIdx.y, blockIdx.x, threadIdx.z, threadIdx.y, threadIdx.x,
        __shfl_sync(own < 32 ? ALL : 0xffff, own, 0));
}

__global__ void barriers(int *out, int staying) {
    if (threadIdx.x >= staying) return;
    __syncthreads();
    const int count = __syncthreads_count(threadIdx.x % 3 == 0);
    const int all = __syncthreads_and(7), not_all = __syncthreads_and(threadIdx.x != 40);
    const int some = __syncthreads_or(threadIdx.x == 40), none = __syncthreads_or(0);
    put(out, count, all != 0, not_all, some != 0, none);
}

extern __shared__ unsigned char bytes[];
template <class T> __device__ T *dynamic() {
    extern __shared__ __align__(16) T typed[];
    return typed;
}
__device__ int &in_helper() {
    static __shared__ int value;
    return value;
}
__global__ void sharing(int *out) {
    __shared__ alignas(16) volatile int fixed[64];
    const int own = threadIdx.x, other = 63 - own;
    fixed[own] = own + blockIdx.x;
    dynamic<int>()[own] = 2 * own;
    if (own == 63) in_helper() = 5;
    __syncthreads();
    put(out, fixed[other], bytes[4 * other], in_helper());
}

__constant__ int primes[] = {2, 3, 5, 7};
__device__ int launches = 10;
__global__ void variables(int *out) { put(out, primes[launches++ % 4], launches); }

// ---- Names and arguments

template <class T, int N> __global__ void fill(T *out) { out[threadIdx.x] = T(float(N)); }
template __global__ void fill<int, 5>(int *);
template __global__ void fill<half, -2>(half *);
template __global__ void fill<uint8_t, 7>(uint8_t *);
namespace fast { __global__ void add(int *out) { *out += 1; } }
namespace slow { __global__ void add(int *out) { *out += 2; } }

struct Pair { char tag; double value; };
struct Copied {
    int value;
    __device__ Copied(const Copied &other) : value(other.value) {}
};
extern "C" __global__ void __launch_bounds__(32)
arguments(float a, double *out, double b, half c, signed char d, float2 e, float4 f, Pair g,
          Copied h, long long i, bool j) {
    g.value += 1;  // Each thread has its own.
    __syncthreads();
    put(out, a, b, float(c), d, e.y, f.w, g.tag, g.value, h.value, i, j);
}

__global__ void vectors(int *out) {
    const int3 v = make_int3(1, 2, 3);
    put(out, v.z, sizeof(float3), alignof(float3), alignof(char2), alignof(uchar4), alignof(short4),
        alignof(float2), alignof(float4), alignof(double2), sizeof(longlong2), alignof(half2));
}

// ---- Warps

__global__ void shuffles(long long *out, int by, int width) {
    const long long own = threadIdx.x * 0x100000001;
    const long long indexed = __shfl_sync(ALL, own, by, width);
    const int up = __shfl_up_sync(ALL, int(own), by, width);
    const double down = __shfl_down_sync(ALL, double(threadIdx.x), by, width);
    const half crossed = __shfl_xor_sync(ALL, __int2half_rn(threadIdx.x), by, width);
    put(out, indexed >> 32, up, down, __half2int_rn(crossed));
}

__global__ void votes(unsigned *out, int staying) {
    const int lane = threadIdx.x % 32;
    const unsigned mask = __ballot_sync(ALL, threadIdx.x < staying);
    if (threadIdx.x >= staying) return;
    const unsigned odd = __ballot_sync(mask, lane & 1);
    const int any = __any_sync(mask, lane == 20), all = __all_sync(mask, lane < 20);
    const int uniform = __uni_sync(mask, lane < 20);
    put(out, mask, odd, any != 0, all != 0, uniform != 0, __match_any_sync(mask, lane / 4));
}

__global__ void after_exits(unsigned *out) {
    if (threadIdx.x % 32 >= 5) return;
    __syncwarp();
    put(out, __ballot_sync(ALL, 1));
}

__global__ void halves(int *out) {
    __shared__ int passed[32];
    const int lane = threadIdx.x;
    int value = lane;
    if (lane < 16) {
        for (int by = 8; by; by /= 2) value += __shfl_xor_sync(0xffff, value, by);
    } else {
        value = __shfl_sync(0xffff0000, value, 31);
    }
    passed[lane] = value;
    __syncwarp();
    // Calls on different lines meet, since Volta.
    if (lane & 1) value = __shfl_xor_sync(ALL, 100 + lane, 1);
    else value = __shfl_xor_sync(ALL, 200 + lane, 1);
    put(out, passed[31 - lane], value);
}

__global__ void active(unsigned *out) { put(out, __activemask()); }

// ---- Atomics

__global__ void atomics(int *i, unsigned *u, unsigned long long *wide, double *d, half *h) {
    const int own = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(i, 0x7fffffff), atomicSub(i + 1, own), atomicMin(i + 2, -own), atomicMax(i + 3, own);
    atomicOr(i + 4, 1 << own % 8), atomicXor(i + 5, own + 1), atomicAnd(i + 6, ~(1 << own % 4));
    atomicAdd(i + 8, atomicExch(i + 7, 3));
    for (int seen = 0, old; (old = atomicCAS(i + 9, seen, seen + 2)) != seen;) seen = old;
    atomicInc(u, 9), atomicDec(u + 1, 9), atomicMax(u + 2, 0u - own);
    atomicAdd(wide, 1ull << 33), atomicAdd(d, 0.5), atomicAdd(h, half(1.f));
}

// ---- Arithmetic

__global__ void to_half(half *out, const float *x) {
    const float v = *row(x, 1);
    put(out, __float2half(v), __float2half_rz(v), __float2half_ru(v), __float2half_rd(v));
}

__global__ void half_arithmetic(half *out, const half *x) {
    const half a = row(x, 3)[0], b = row(x, 3)[1], c = row(x, 3)[2];
    const half2 pair = __hmul2(make_half2(a, b), __half2half2(c));
    put(out, a + b + c, a - b, __hfma(a, b, c), __low2half(pair), pair.y, __hmax(a, b),
        half(float(a < b)), half(float(__hne(a, b))), half(float(a != b)));
}

__global__ void to_integer(long long *out, const float *x) {
    const float v = *row(x, 1);
    put(out, int(v), unsigned(v), __float2int_rn(v), __float2int_ru(v), __float2int_rd(v),
        __float2ll_rz(v), __double2int_rn(v), __half2int_rz(__float2half(v)));
}

__global__ void integers(unsigned *out, const int *x) {
    const int a = row(x, 3)[0], b = row(x, 3)[1], c = row(x, 3)[2];
    put(out, __popc(a), __clz(a), __ffs(a), __brev(a), __mulhi(a, b), __umulhi(a, b), __mul24(a, b),
        __rhadd(a, b), __sad(a, b, c), min(a, unsigned(b)), __funnelshift_l(a, b, c),
        __funnelshift_rc(a, b, c), __byte_perm(a, b, c), __dp4a(a, b, c));
}

__global__ void floats(float *out, float zero, float nan) {
    put(out, fminf(zero, -zero), fmaxf(-zero, zero), min(nan, 2.f), abs(zero - 1.5f),
        __saturatef(nan), __saturatef(zero + 3), roundf(zero + 2.5f), rintf(zero + 2.5f),
        sizeof(sqrt(zero)), rsqrtf(zero + 4), __fdividef(1.f, zero + 0x1p127f),
        fmaf(zero + 4097, 4097, -16785408), __int_as_float(0x40400000), isnan(nan));
}

__global__ void half_pairs(half2 *out, float nan) {
    const half2 a = __floats2half2_rn(1, nan), b = __floats2half2_rn(2, 3);
    half2 sum = b;
    sum += __lowhigh2highlow(b);
    put(out, __hlt2(a, b), __hltu2(a, b), __hmin2(a, b), __hadd2_sat(a, b), sum, -b * b,
        __hfma2(b, b, b), __floats2half2_rn(__hblt2(a, b), __hbltu2(a, b)),
        __floats2half2_rn(a != b, b == b), __shfl_xor_sync(3, __float2half2_rn(threadIdx.x), 1));
}

__global__ void agreement(unsigned *out) {
    int same, different;
    const unsigned all = __match_all_sync(ALL, 2.5, &same);
    const unsigned none = __match_all_sync(ALL, threadIdx.x / 31, &different);
    const int own = threadIdx.x - 3;
    const int sum = __reduce_add_sync(ALL, own), least = __reduce_min_sync(ALL, own);
    put(out, all, same != 0, none, different, sum, -least, __reduce_or_sync(ALL, threadIdx.x));
}

__global__ void library(double *out, double x) {
    int exponent;
    const double fraction = frexp(x, &exponent);
    put(out, exp(x), log(x), sin(x), tanh(x), pow(x, 3), atan2(x, 1.), sqrt(7.), fmod(x, 2.),
        exp10(x), rsqrt(x), fraction, exponent, fmax(x, 3.), lround(x));
}
