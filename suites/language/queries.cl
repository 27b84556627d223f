// The work-item functions, asked about the three dimensions from FIRST on.
#include "family.h"

#define QUERIES 8

// In the order of QUERIES in test_queries.py.
#define ASK(index, d)                                                    \
    do {                                                                 \
        __global ulong *answers = out + (PLACE * 3 + (index)) * QUERIES; \
        answers[0] = get_work_dim();                                     \
        answers[1] = get_global_size(d);                                 \
        answers[2] = get_local_size(d);                                  \
        answers[3] = get_num_groups(d);                                  \
        answers[4] = get_global_offset(d);                               \
        answers[5] = get_global_id(d);                                   \
        answers[6] = get_local_id(d);                                    \
        answers[7] = get_group_id(d);                                    \
    } while (0)

#if defined LITERAL
__kernel void NAME(__global ulong *out, __global const uint *dimensions)
{
    ASK(0, FIRST);
    ASK(1, FIRST + 1);
    ASK(2, FIRST + 2);
}

#elif defined IN_LOOP
__kernel void NAME(__global ulong *out, __global const uint *dimensions)
{
    for (uint d = 0; d < 3; d++)
        ASK(d, FIRST + d);
}

#elif defined FROM_BUFFER
// Neighbouring work-items ask about different dimensions.
__kernel void NAME(__global ulong *out, __global const uint *dimensions)
{
    for (uint turn = 0; turn < 3; turn++) {
        uint index = (ME + turn) % 3;
        ASK(index, dimensions[index]);
    }
}

#else
void ask(__global ulong *out, uint index, uint d)
{
    ASK(index, d);
}

__kernel void NAME(__global ulong *out, __global const uint *dimensions)
{
    for (uint index = 0; index < 3; index++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        ask(out, index, dimensions[index]);
    }
}
#endif
