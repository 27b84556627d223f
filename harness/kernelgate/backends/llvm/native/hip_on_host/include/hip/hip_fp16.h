// CUDA's half and half2, which HIP copies.
#pragma once
#include <cuda_on_host/include/cuda_fp16.h>
#undef __CUDA_FP16_H__
