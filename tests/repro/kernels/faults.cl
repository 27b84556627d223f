#include "sub/mistake.h"

kernel void scale(global const T *x, global T *y, local T *staged, T factor) {
    size_t i = get_global_id(0);
    staged[7 - i] = x[7 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = factor * staged[i] + MISTAKE;
}

kernel void poke(global T *out, long index) { out[index] = 1; }
