// What a source has before its first line, under NVRTC or hiprtc: no header of the C library.
#include "architecture.h"
#include "keywords.h"

#ifdef KG_AMD
#undef __CUDA__
#undef __NVPTX__
#undef __PTX__
#include <hip_on_host/keywords.h>
// hip_runtime.h brings these in from the C library.
#include <cstddef>
#include <cstdint>
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define M_PI 3.14159265358979323846
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (~0u)
#else
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
// Undefined, these would read as 0 and choose a source's oldest branch. 12.9 has sm_50 to sm_121.
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 0
#endif
#define NULL __null

// The toolkit's headers must not declare these types again.
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#include "vectors.hpp"
#include "builtins.hpp"
#include "heap.hpp"
#include "repairs.hpp"
