#include "with_definitions.h"
#include_next <cuda_fp4.h>
#pragma pop_macro("__CUDACC_VER_MINOR__")
