// It keeps more values alive than REGISTERS, so it uses just that many. out[1] must be 0.
__global__ void __maxnreg__(REGISTERS) hungry(int *out) {
    constexpr int live = REGISTERS + 16;
    volatile int *zero = out + 1;
    int held[live];
#pragma unroll
    for (int k = 0; k < live; k++) held[k] = *zero;
#pragma unroll 1
    for (int rounds = *zero; rounds > 0; rounds--) {
#pragma unroll
        for (int k = 0; k < live; k++) held[k] = held[k] * 3 + held[(k + 1) % live];
    }
    int sum = 0;
#pragma unroll
    for (int k = 0; k < live; k++) sum ^= held[k];
    if (threadIdx.x == blockDim.x - 1) *out = 1 + sum;
}
