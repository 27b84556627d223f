#include <cuda_fp16.h>
#include <stdint.h>

#define KERNEL extern "C" __global__ void
typedef float real;

struct Pair {
    char tag;
    double value;
};

// Where this lands among the parameters depends on the architecture.
struct alignas(64) Wide {
    float values[16];
};

KERNEL scale(const real *__restrict__ x, real *y, real factor, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = factor * x[i];
}

__global__ void echo(double *out, int8_t c, Pair pair, __half h, float3 v, bool b, Wide wide,
                     uint64_t n) {
    double values[] = {(double)c, pair.value, __half2float(h), v.z, (double)b, wide.values[15],
                       (double)n};
    for (int i = 0; i < 7; ++i) out[i] = values[i];
}

namespace first {
__global__ void mark(int *out) { *out = 1; }
__global__ void only_here(int *out) { *out = 3; }
}  // namespace first

namespace second {
__global__ void mark(int *out) { *out = 2; }
}  // namespace second

static __global__ void hidden(int *out) { *out = 4; }

template <class T, int N> __global__ void fill(T *out) { *out = N; }
template __global__ void fill<int, 5>(int *);

__global__ void reverse(int *data, int n) {
    extern __shared__ int staged[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = staged[n - 1 - i];
}

__global__ void greet() { printf("hello from thread %d\n", threadIdx.x); }

__global__ void sample(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}
