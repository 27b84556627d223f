// One object under two names, in the ways that C99 (6.5) and OpenCL C (6.2.4.1) allow.
// Each kernel changes a work-item's 16 bytes, as its `word` says.
#include "family.h"

typedef union {
    uint words[4];
    uchar bytes[16];
    ushort shorts[8];
    ulong longs[2];
    float reals[4];
    uint4 vector;
    struct {
        uint first;
        uint rest[3];
    } record;
} Cell;

#if defined SPACE_PRIVATE
#define SPACE __private
#define PLACE_CELL Cell own; __private Cell *cell = &own
#elif defined SPACE_LOCAL
#define SPACE __local
#define PLACE_CELL __local Cell tile[GROUP]; __local Cell *cell = tile + ME
#else
#define SPACE __global
#define PLACE_CELL __global Cell *cell = out + PLACE
#endif

#define PARAMETERS __global const Cell *in, __global const uint *words, __global Cell *out
#define BEGIN          \
    PLACE_CELL;        \
    *cell = in[PLACE]; \
    uint word = words[PLACE]
#define FINISH out[PLACE].vector = cell->vector

__kernel void union_members(PARAMETERS)
{
    BEGIN;
    cell->shorts[word % 8] = word >> 8;
    cell->longs[word / 8 % 2] += word;
    cell->reals[word / 16 % 4] = word % 1024;
    cell->vector = cell->vector.yzwx;
    cell->bytes[word / 64 % 16] = cell->words[0];
    FINISH;
}

uint read_around_byte_store(SPACE uint *whole, SPACE uchar *byte)
{
    uint before = *whole;
    *byte = ~*byte;
    return *whole - before;
}

__kernel void byte_pointer(PARAMETERS)
{
    BEGIN;
    SPACE uchar *byte = (SPACE uchar *)cell + word / 2 % 8;
    cell->words[3] = read_around_byte_store(cell->words + word % 2, byte);
    FINISH;
}

// The two pointers are equal in some work-items.
__kernel void same_type(PARAMETERS)
{
    BEGIN;
    SPACE uint *p = cell->words + word % 2, *q = cell->words + word / 2 % 2;
    *p = word;
    *q += 1;
    cell->words[3] = *p + (p == q);
    FINISH;
}

__kernel void round_trips(PARAMETERS)
{
    BEGIN;
    SPACE void *untyped = cell->words + word % 4;
    *(SPACE uint *)untyped += 1;
    uintptr_t address = (uintptr_t)(cell->words + word / 4 % 4);
    *(SPACE uint *)address ^= word;
    *(SPACE uint *)&cell->record += 2;
    FINISH;
}

// The source and the target overlap, so the loop is no block copy.
__kernel void overlapping_loop(PARAMETERS)
{
    BEGIN;
    SPACE uchar *from = cell->bytes + word % 4, *to = cell->bytes + word / 4 % 4;
    for (uint i = 0; i < word / 16 % 13; i++)
        to[i] = from[i];
    FINISH;
}
