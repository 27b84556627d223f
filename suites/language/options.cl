// What build options define, and a small computation that none of them may change.
#include "family.h"

__kernel void report(__global uint *values, __global int *macros)
{
    __local uint tile[GROUP];
    uint v = values[PLACE];
    for (uint t = 0; t < 3; t++) {
        tile[ME] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = stir(v, tile[(ME + 1) % SIZE]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    values[PLACE] = v;
    if (PLACE != 0)
        return;
    macros[0] = macros[1] = macros[2] = 0;
#ifdef GIVEN
    macros[0] = GIVEN;
#endif
#ifdef __FAST_RELAXED_MATH__
    macros[1] = __FAST_RELAXED_MATH__;
#endif
#ifdef __OPENCL_C_VERSION__
    macros[2] = __OPENCL_C_VERSION__;
#endif
}
