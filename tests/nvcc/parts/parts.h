#pragma once

#ifdef __CUDACC__
extern __constant__ int offset;
__device__ int scaled(int x);
#endif

void set_offset(int value);
int launch_from_library();
int from_gcc();
