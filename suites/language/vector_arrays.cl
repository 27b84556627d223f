// Arrays of V, a vector of T, in each address space. Three lanes take the room of four.
#include "family.h"

#define PARAMETERS __global const uint *mode, __global const T *in, __global T *out

#ifdef THROUGH_SPACES
__kernel void through_spaces(PARAMETERS)
{
    __local V tile[GROUP];
    __global const V *vectors = (__global const V *)in + MY_GROUP * SIZE;
    V own[3];
    for (uint i = 0; i < 3; i++)
        own[i] = vectors[(ME + i) % SIZE];
    tile[ME] = *(own + mode[0]);
    barrier(CLK_LOCAL_MEM_FENCE);
    ((__global V *)out)[PLACE] = tile[SIZE - 1 - ME];
}
#endif

#ifdef SCALAR_OR_VECTOR
// A compiler that runs work-items side by side must mask stores of two shapes.
__kernel void scalar_or_vector(PARAMETERS)
{
    size_t i = get_global_id(0);
    if (*mode == 0) {
        out[i] = in[i] >> in[i + 1];
    } else {
        V value = ((__global const V *)in)[i];
        value--;
        ((__global V *)out)[i] = value;
    }
}
#endif
