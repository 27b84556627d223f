// Private state outlives barriers. A CPU runtime must save it for each work-item at each one.
#include "family.h"

#define PASS_ON                               \
    tile[ME] = word;                          \
    barrier(CLK_LOCAL_MEM_FENCE);             \
    word = stir(word, tile[(ME + 1) % SIZE]); \
    barrier(CLK_LOCAL_MEM_FENCE)

uint passed_on(uint word, __local uint *tile)
{
    PASS_ON;
    return word;
}

// Runs `step` three times, each with a new `word` and after barriers. `three[0]` is 3.
#if defined ACROSS_LOOP
#define THRICE(step) for (uint t = 0; t < three[0]; t++) { PASS_ON; step; }
#elif defined ACROSS_BRANCH
#define THRICE(step) PASS_ON; step; if (three[0] == 3) { PASS_ON; step; } PASS_ON; step
#elif defined ACROSS_HELPER
#define THRICE(step) for (uint t = 0; t < 3; t++) { word = passed_on(word, tile); step; }
#else
#define THRICE(step) PASS_ON; step; PASS_ON; step; PASS_ON; step
#endif

#define PARAMETERS __global const uint *x, __global const uint *three, __global uint *out
#define BEGIN                 \
    __local uint tile[GROUP]; \
    uint word = x[PLACE]

__kernel void scalars(PARAMETERS)
{
    BEGIN;
    uchar byte = word;
    ulong wide = word;
    float real = word & 255;
    bool odd = word & 1;
    THRICE((byte += word, wide = (wide << 8) + word, real += word & 255, odd = odd != (word & 1)));
    out[PLACE] = stir(stir(stir(byte, wide >> 24), (uint)real), odd);
}

// It starts out the same in all work-items, and only the path taken makes it differ.
__kernel void counter(PARAMETERS)
{
    BEGIN;
    uint count = 0;
    THRICE(if (word & 16) count = 2 * count + 1);
    out[PLACE] = count;
}

__kernel void vectors(PARAMETERS)
{
    BEGIN;
    uint3 few = (uint3)(word, 1u, 2u);
    uint16 many = (uint16)(word);
    THRICE((few = few.yzx + word, many.odd += many.even, many.even ^= word));
    out[PLACE] = stir(stir(stir(stir(few.x, few.y), few.z), many.s0), many.sf);
}

__kernel void array(PARAMETERS)
{
    BEGIN;
    uint cells[7] = {1, 2, 3};
    THRICE(cells[word % 7] += word);
    uint result = 0;
    for (int i = 0; i < 7; i++)
        result = stir(result, cells[i]);
    out[PLACE] = result;
}

// Its size is odd, so copies of it that lie side by side are not aligned.
__kernel void byte_matrix(PARAMETERS)
{
    BEGIN;
    uchar cells[3][5] = {{0}};
    THRICE(cells[word % 3][word % 5] += word >> 8);
    uint result = 0;
    for (int i = 0; i < 15; i++)
        result = stir(result, cells[i / 5][i % 5]);
    out[PLACE] = result;
}

typedef struct {
    uchar tag;
    ulong total;
    ushort parts[3];
} Record;

__kernel void record(PARAMETERS)
{
    BEGIN;
    Record now = {1, 2, {3, 4, 5}}, before = now;
    THRICE((before = now, now.tag++, now.total += word, now.parts[word % 3] = word));
    uint result = stir(before.tag, now.total >> 8);
    for (int i = 0; i < 3; i++)
        result = stir(result, before.parts[i]);
    out[PLACE] = result;
}

__kernel void private_pointer(PARAMETERS)
{
    BEGIN;
    uint left = 1, right = 2;
    uint *side = &left;
    THRICE((*side += word, side = word & 16 ? &left : &right));
    out[PLACE] = stir(stir(left, right), *side);
}

__kernel void global_pointer(PARAMETERS)
{
    BEGIN;
    __global const uint *cursor = x;
    THRICE(cursor += word >> 4 & 1);
    out[PLACE] = cursor - x;
}
