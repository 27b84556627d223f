// Kernels that take a while, so that work which ought to wait for them shows if it does not.

// Steps a linear congruential generator. Two launches with different increments do not commute.
extern "C" __global__ void advance(const unsigned *x, unsigned *out, unsigned multiplier,
                                   unsigned increment, unsigned steps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state = x[i];
    for (unsigned step = 0; step < steps; step++)
        state = state * multiplier + increment;
    out[i] = state;
}

extern "C" __global__ void idle(long long cycles)
{
    long long start = clock64();
    while (clock64() - start < cycles) {
    }
}
