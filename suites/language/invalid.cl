// As it stands, this is a valid program. Each macro breaks one rule, which test_invalid.py names.

#ifdef ERROR_DIRECTIVE
#error This program must not build.
#endif

#ifdef MISSING_HEADER
#include "no_such_header.h"
#endif

// Two calls and a subtraction, so that no optimiser can turn the recursion into a loop.
uint leaf(uint n)
{
    return n + 1;
}

uint descend(uint n);

uint relay(uint n)
{
#ifdef MUTUAL_RECURSION
    return n < 2 ? n : descend(n - 1) * 3 - descend(n - 2);
#else
    return n < 2 ? n : leaf(n - 1) * 3 - leaf(n - 2);
#endif
}

uint descend(uint n)
{
#ifdef DIRECT_RECURSION
    return n < 2 ? n : descend(n - 1) * 5 - descend(n - 2);
#else
    return n < 2 ? n : relay(n - 1) * 5 - relay(n - 2);
#endif
}

__kernel void calls(__global uint *x)
{
    x[0] = descend(x[0]);
#ifdef TOO_MANY_ARGUMENTS
    x[1] = leaf(x[1], 1);
#endif
#ifdef UNDECLARED_NAME
    x[2] = undeclared;
#endif
#ifdef FUNCTION_POINTER
    uint (*function)(uint) = leaf;
    x[3] = function(x[3]);
#endif
}

#ifdef VARIADIC_FUNCTION
uint first_of(uint first, ...)
#else
uint first_of(uint first, uint second)
#endif
{
    return first;
}

__kernel void statements(__global uint *x)
{
    switch (x[0]) {
    case 1:
        x[1] = first_of(x[2], x[3]);
        break;
#ifdef DUPLICATE_CASE
    case 1:
#else
    case 2:
#endif
        goto done;
    }
    x[2] = 0;
#ifndef MISSING_LABEL
done:
#endif
    x[3] = 0;
}

typedef struct {
#ifdef BIT_FIELD
    uint count : 3;
#else
    uint count;
#endif
} Counter;

__kernel void declarations(__global uint *x)
{
#ifdef VARIABLE_LENGTH_ARRAY
    uint cells[x[0]];
#else
    uint cells[4];
#endif
#ifdef INITIALISED_LOCAL
    __local uint shared = 1;
#else
    __local uint shared;
#endif
    Counter counter = {1};
    shared = cells[x[1]] = counter.count;
    x[2] = cells[x[1]] + shared;
}

__kernel void spaces(__global uint *x, __constant uint *fixed, __global const uint *given)
{
#if defined WRITE_TO_CONSTANT
    fixed[0] = x[0];
#elif defined WRITE_TO_CONST
    given[0] = x[0];
#elif defined CONSTANT_AS_GLOBAL
    __global const uint *other = fixed;
    x[0] = other[0];
#elif defined GLOBAL_AS_LOCAL
    __local uint *other = x;
    x[0] = other[1];
#else
    __global const uint *other = given;
    x[0] = fixed[0] + other[0];
#endif
}

__kernel void vectors(__global int4 *four, __global int2 *two, __global float4 *real)
{
#if defined LANE_OUT_OF_RANGE
    four[0].x = two[0].z;
#elif defined LANE_ASSIGNED_TWICE
    four[0].xx = two[0];
#elif defined SHORT_LITERAL
    four[0] = (int4)(two[0], 1);
#elif defined IMPLICIT_VECTOR_CONVERSION
    real[0] = four[0];
#elif defined REINTERPRET_OTHER_SIZE
    real[0] = as_float4(two[0]);
#else
    four[0].x = two[0].y;
    four[1].xy = two[0];
    four[2] = (int4)(two[0], 1, 2);
    real[0] = convert_float4(four[0]);
    real[1] = as_float4(four[1]);
#endif
}

#if defined KERNEL_WITH_RESULT
__kernel int signature(__global int *x, int flag) { return x[0] = flag; }
#elif defined PRIVATE_POINTER_PARAMETER
__kernel void signature(__private int *x, int flag) { x[0] = flag; }
#elif defined BOOL_PARAMETER
__kernel void signature(__global int *x, bool flag) { x[0] = flag; }
#elif defined EVENT_PARAMETER
__kernel void signature(__global int *x, event_t flag) { x[0] = 1; }
#else
__kernel void signature(__global int *x, int flag) { x[0] = flag; }
#endif
