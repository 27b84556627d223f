// CUDA's half and half2, which HIP copies.
#pragma once
#include <cuda_on_host/include/cuda_fp16.h>
#undef __CUDA_FP16_H__

// HIP has these cache hints for halves alone.
#define KG_LOAD(name) \
    __device__ inline half name(const half *from) { return *from; } \
    __device__ inline half2 name(const half2 *from) { return *from; }
KG_LOAD(__ldca) KG_LOAD(__ldcg) KG_LOAD(__ldcs)
#undef KG_LOAD
