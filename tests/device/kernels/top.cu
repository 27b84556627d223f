// It needs common.cuh before it.
typedef float real;
enum class Sign { plus, minus };
struct A {};
struct B {};
struct View {
    char tag;
    const float *rows[2];
    float *out;
    int at;
};

namespace stats {
__device__ int launches = 10;
}
static __constant__ float bias;
__device__ float table[2] = {3, 4};
__device__ float *first = table, *chosen;

template <class T, int N> __global__ void top(const T *x, const T *extra, T *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = N * x[i] * gain[1] + bias + (extra ? extra[i] : 0);
    if (i == 0)
        stats::launches++;
}
template __global__ void top<float, 2>(const float *, const float *, float *);

template <Sign S> __global__ void read_pointers(float *y) {
    table[0] = 5;
    y[0] = (S == Sign::minus ? -1 : 1) * *first;
    y[1] = *chosen;
}

template <class T> struct Code { static constexpr int value = 1; };
template <> struct Code<B> { static constexpr int value = 2; };
template <class T, class U, class V> __global__ void last(int *y) {
    static_assert(sizeof(V) == 1, "only empty types");
    *y = Code<V>::value;
}

__global__ void choose() {
    chosen = &table[1];
}

__global__ void shape(int *y) {
    if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.y + threadIdx.z == 0)
        y[0] = gridDim.x, y[1] = gridDim.y, y[2] = blockDim.x, y[3] = blockDim.z;
}

__global__ void add(View v) {
    v.out[v.at] = fetch(v.rows[0], 0) + fetch(v.rows[1], v.tag);
}

__global__ void store(int at) {
    chosen[at] = 7;
}
