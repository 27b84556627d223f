// The name under which a CUDA source asks for this header.
#pragma once

// Tests often define T, which CUDA's header does not use and HIP's does.
#pragma push_macro("T")
#undef T
#include <hip/hip_fp16.h>
#pragma pop_macro("T")
