// The name under which a CUDA source asks for this header.
#pragma once
#include <hip/hip_runtime.h>
