// A struct with arrays in it, read in each way from each place where it can lie.
#include "family.h"

typedef struct {
    uchar tag;
    ushort weight;
} Part;

typedef struct {
    uint count;
    uint terms[6];
    Part parts[3];
} Table;

// BEGIN makes TABLE a copy of `given`, which is also in both buffers.
#if defined SPACE_ARGUMENT
#define SPACE __private
#define BEGIN
#define TABLE given
#elif defined SPACE_PRIVATE
#define SPACE __private
#define BEGIN Table own = *in_global
#define TABLE own
#elif defined SPACE_LOCAL
#define SPACE __local
#define BEGIN                \
    __local Table shared;    \
    if (ME == SIZE - 1)      \
        shared = *in_global; \
    barrier(CLK_LOCAL_MEM_FENCE)
#define TABLE shared
#elif defined SPACE_GLOBAL
#define SPACE __global
#define BEGIN
#define TABLE in_global[0]
#elif defined SPACE_CONSTANT
#define SPACE __constant
#define BEGIN
#define TABLE in_constant[0]
#else
__constant Table fixed = INITIALISER;
#define SPACE __constant
#define BEGIN
#define TABLE fixed
#endif

#define PARAMETERS                                          \
    __global uint *values, __global const Table *in_global, \
    __constant Table *in_constant, Table given

__kernel void indexed(PARAMETERS)
{
    BEGIN;
    uint v = values[PLACE];
    uint sum = TABLE.terms[v % 6] + TABLE.parts[v % 3].tag;
    values[PLACE] = stir(sum, TABLE.parts[v / 3 % 3].weight);
}

__kernel void summed_by_some(PARAMETERS)
{
    BEGIN;
    uint v = values[PLACE];
    if (v & 16) {
        for (int k = TABLE.count - 1; k >= 0; k--)
            v = stir(v, TABLE.terms[k]);
        values[PLACE] = v;
    }
}

Table changed(Table table, uint v)
{
    table.terms[v % 6] = v;
    table.parts[0] = table.parts[v % 3];
    return table;
}

// The callee changes its copy, and not the caller's.
__kernel void passed_and_returned(PARAMETERS)
{
    BEGIN;
    uint v = values[PLACE];
    Table copy = changed(TABLE, v);
    values[PLACE] = stir(copy.terms[v / 6 % 6] + copy.parts[0].weight, TABLE.terms[v % 6]);
}

uint weight_before(SPACE const Part *part)
{
    return part[-1].weight;
}

__kernel void through_pointers(PARAMETERS)
{
    BEGIN;
    uint v = values[PLACE];
    SPACE const uint *member = v & 16 ? &TABLE.count : &TABLE.terms[v % 6];
    SPACE const uint **handle = &member;
    SPACE const Part *part = v & 32 ? &TABLE.parts[1 + v % 2] : 0;
    values[PLACE] = **handle + (part ? weight_before(part) : 0);
}
