// Each macro makes the kernel call_NAME, which applies NAME to its buffers element by element.

#define KERNEL(kernel, R, call, ...)                                \
    extern "C" __global__ void kernel(R *out, int n, __VA_ARGS__)   \
    {                                                               \
        int i = blockIdx.x * blockDim.x + threadIdx.x;              \
        if (i < n)                                                  \
            out[i] = call;                                          \
    }

#define CALL1(R, name, A) KERNEL(call_##name, R, name(a[i]), const A *a)
#define CALL2(R, name, A, B) KERNEL(call_##name, R, name(a[i], b[i]), const A *a, const B *b)
#define CALL3(R, name, A, B, C) \
    KERNEL(call_##name, R, name(a[i], b[i], c[i]), const A *a, const B *b, const C *c)
#define CALL4(R, name, A) \
    KERNEL(call_##name, R, name(a[i], b[i], c[i], d[i]), const A *a, const A *b, const A *c, const A *d)

typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
