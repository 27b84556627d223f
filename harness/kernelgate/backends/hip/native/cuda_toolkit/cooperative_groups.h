// The name under which a CUDA source asks for this header.
#include <hip/hip_cooperative_groups.h>
