// Comments are as in known.cl. Four threads run `summed` for int and for float, and then `locked`.
#include <assert.h>

struct Pair {
    int a, b;
};

struct Scope {
    int *exits;
    __device__ ~Scope() {
        atomicAdd(exits, 1);  // = 8
    }
};

template <class T> __global__ void summed(int *out) {
    Scope scope{out};                    // = 8
    assert(out);                         // = 8
    auto doubled = [](T v) {
        return v + v;                    // = 12
    };
    if constexpr (sizeof(T) == 8) {
        out[1] = 0;
    }
    if (threadIdx.x == 3) {              // = 8 2/6
        return;                          // = 2
    }
    Pair one{1, int(threadIdx.x)}, two;  // = 6
    two = one;                           // = 6
    const int both[] = {two.a, two.b};   // = 6
    for (int each : both) {              // = 18 12/6
        atomicAdd(out + 1, int(doubled(each)));  // = 12
    }
    bool inside = !(two.b < 1 ||         // = 6 2/4
                    two.b > 1);          // = 4 2/2
    if (inside)                          // = 6 2/4
        atomicAdd(out + 2, 1);           // = 2
}

__global__ void locked(int *out) {
    if (threadIdx.x == 3)  // = 4 1/3
        atomicExch(out + 3, 1);  // = 1
    __syncwarp();                // = 4
    while (true) {
        if (atomicAdd(out + 3, 0))  // = 4 4/0
            break;                  // = 4
    }
    if (threadIdx.x & 1)                  // = 4 2/2
        atomicOr(out + 4, __activemask() & 0);  // = 2
}
