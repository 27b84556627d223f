// The name under which a CUDA source asks for a part of this header.
#include <hip/hip_runtime.h>
