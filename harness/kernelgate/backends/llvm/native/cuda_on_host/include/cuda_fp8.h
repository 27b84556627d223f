#include "with_definitions.h"
#include_next <cuda_fp8.h>
#pragma pop_macro("__CUDACC_VER_MINOR__")
