#pragma once

__constant__ float gain[2];

__device__ float fetch(const float *x, int i) {
    return x[i];
}
