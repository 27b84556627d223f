// A switch on a T. The host gives the labels L0 to L7, whose spacing decides whether a compiler
// makes a table of values, a table of jumps, a test of bits or a tree of comparisons.
#include "family.h"

#define PARAMETERS __global const T *keys, __global uint *out

__kernel void values(PARAMETERS)
{
    uint v;
    switch (keys[PLACE]) {
    case L0: v = 17; break;
    case L1: v = 4; break;
    case L2: v = 900; break;
    case L3: v = 0; break;
    case L4: v = 65536; break;
    case L5: v = 33; break;
    case L6: v = 2; break;
    case L7: v = 71; break;
    default: v = 5;
    }
    out[PLACE] = v;
}

// The default is not last, and the labels are out of order.
__kernel void falling_through(PARAMETERS)
{
    uint v = PLACE;
    switch (keys[PLACE]) {
    case L6: v = stir(v, 0);
    case L0: v = stir(v, 1);
    case L3: v = stir(v, 2);
    default: v = stir(v, 3);
    case L7: v = stir(v, 4);
    case L1: v = stir(v, 5);
    case L4: v = stir(v, 6);
    }
    out[PLACE] = v;
}

// It has no default, and the inner switch has one that is not taken for the outer's labels.
__kernel void shared_and_nested(PARAMETERS)
{
    uint v = 0;
    switch (keys[PLACE]) {
    case L0:
    case L2:
    case L5:
    case L7:
        switch (keys[PLACE ^ 1]) {
        case L1:
        case L2:
            v = 10;
            break;
        default:
            v = 20;
        }
        v++;
        break;
    case L3:
        v = 30;
    }
    out[PLACE] = v;
}
