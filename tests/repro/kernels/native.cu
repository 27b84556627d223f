#include "sub/mistake.h"

__global__ void iota(float *out) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = staged[threadIdx.x] + MISTAKE;
}
