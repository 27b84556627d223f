#include "with_definitions.h"
#include_next <cuda_bf16.h>
#pragma pop_macro("__CUDACC_VER_MINOR__")
