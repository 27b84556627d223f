// What nvcc takes, at most with a warning, and clang alone refuses.
#include <cstdio>
#include <string>

struct Source {
    template <int N> struct Number { int value = N; };
    __device__ int declared();
};
int Source::declared() { return 4; }

int on_both_sides();
__host__ __device__ int on_both_sides() { return 5; }

template <class T> __device__ int dependent(T) {
    typename T::Number<3> number;
    return number.value;
}

int on_the_host(int value) { return std::to_string(value).size(); }
__host__ __device__ int either(bool host) { return host ? on_the_host(1) : 6; }

__global__ void syntax(int *out, int zero) {
    __shared__ alignas(64) char aligned[3];
    extern __shared__ int sized[2];
    register int i = 0;
    asm("add.s32 %0, %1, %2;" : "=r"(sized[1]) : "r"(zero) "r"(2));
    out[i++] = 1 + reinterpret_cast<size_t>(aligned) % 64;
    out[i++] = sized[1];
    out[i++] = dependent(Source());
    out[i++] = Source().declared();
    out[i++] = on_both_sides();
    out[i++] = either(zero);
    switch (zero) {
    case 0:
        int seven = 7;
        out[i++] = seven;
    default:
        if (out > 0) out[i++] = 8;
    }
}

struct Cell {
    int value = -1;
};

__global__ void constructors(int *out, int wait) {
#pragma diag_suppress static_var_with_dynamic_init
    __shared__ Cell first[32], second[32];
    first[threadIdx.x].value = threadIdx.x;
    second[threadIdx.x].value = 100;
    if (wait) __syncthreads();
    out[threadIdx.x] = first[31 - threadIdx.x].value + second[0].value;
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};
__device__ int negated(int x) { return -x; }
__managed__ int (*chosen)(int) = negated;

// In all it asks for more than the heap has.
__global__ void objects(int *out) {
    Shape *shape = new Square(threadIdx.x);
    int *scratch = static_cast<int *>(malloc(1 << 16));
    *scratch = shape->area();
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = chosen(*scratch);
    free(scratch);
    delete shape;
}

template <class T> __global__ void instantiated(T *out) { *out = 9; }

int main(int count, char **) {
    int seen[count] = {0};
    instantiated << <1, 1 >> >((short *)nullptr);
    std::printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
