// Random integers of type T, which is uint or ulong. A work-item makes one block of four.
#include "philox.h"

#if T_BITS == 64
typedef ulong4 Block;
#define philox philox4x64
#else
typedef uint4 Block;
#define philox philox4x32
#endif

// The counter is one number of four words, the lowest first.
Block advance(Block counter, T steps)
{
    counter.x += steps;
    if (counter.x < steps && ++counter.y == 0 && ++counter.z == 0)
        ++counter.w;
    return counter;
}

// The first n words of the stream that begins at a counter.
__kernel void random_bits(__global const T *counter, __global const T *key, __global T *out,
                          int n, int rounds)
{
    int i = get_global_id(0);
    Block block = philox(advance(vload4(0, counter), i), vload2(0, key), rounds);
    if (4 * i + 4 <= n) {
        vstore4(block, i, out);
    } else {
        T words[4] = {block.x, block.y, block.z, block.w};
        for (int j = 4 * i; j < n; j++)
            out[j] = words[j % 4];
    }
}

// Maps random words onto low, ..., low + count - 1 by the high half of a product.
__kernel void scale_to_range(__global T *words, int n, T low, T count)
{
    int i = get_global_id(0);
    if (i < n)
        words[i] = low + mul_hi(words[i], count);
}
