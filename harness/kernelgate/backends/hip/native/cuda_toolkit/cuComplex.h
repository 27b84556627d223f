// CUDA's names for HIP's complex types.
#pragma once
#include <hip/hip_complex.h>
typedef hipFloatComplex cuComplex, cuFloatComplex;
typedef hipDoubleComplex cuDoubleComplex;
