// Operations that move values and compute nothing.

#include "join.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define T4 JOIN(T, 4)

// Four values to a work-item. `start` need not be aligned for a vector.
__kernel void fill(__global T *x, int start, int n, T value)
{
    int i = get_global_id(0);
    if (4 * i + 4 <= n) {
        vstore4((T4)(value), i, x + start);
    } else {
        for (int tail = 4 * i; tail < n; tail++)
            x[start + tail] = value;
    }
}

// A group of TILE by TILE_ROWS work-items moves one square tile of one matrix through local
// memory, so that both its reads and its writes run along rows.
#define TILE (GROUP < 16 ? GROUP : 16)
#define TILE_ROWS (GROUP / TILE)

__kernel void transpose(__global const T *x, __global T *out, int rows, int columns)
{
    __local T tile[TILE][TILE + 1]; // The spare column avoids bank conflicts.
    int lane = get_local_id(0);
    int left = get_group_id(0) * TILE;
    int top = get_group_id(1) * TILE;
    int matrix = get_group_id(2) * rows * columns;

    for (int line = get_local_id(1); line < TILE; line += TILE_ROWS) {
        if (top + line < rows && left + lane < columns)
            tile[line][lane] = x[matrix + (top + line) * columns + left + lane];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int line = get_local_id(1); line < TILE; line += TILE_ROWS) {
        if (left + line < columns && top + lane < rows)
            out[matrix + (left + line) * rows + top + lane] = tile[lane][line];
    }
}

// The whole is [outer][parts][inner], and each launch moves one part of n = outer * inner values.
__kernel void stack(__global const T *x, __global T *whole, int part, int parts, int inner, int n)
{
    int i = get_global_id(0);
    if (i < n)
        whole[(i / inner * parts + part) * inner + i % inner] = x[i];
}

__kernel void unstack(__global const T *whole, __global T *out, int part, int parts, int inner,
                      int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = whole[(i / inner * parts + part) * inner + i % inner];
}

// Up to three parts in a launch, one for each index of the second dimension. Part p takes the
// columns from edges[p] to edges[p + 1] of a result that is [rows][columns].
__kernel void concat(__global const T *a, __global const T *b, __global const T *c,
                     __constant int *edges, int first, __global T *out, int rows, int columns)
{
    int slot = get_global_id(1);
    __global const T *x = slot == 0 ? a : slot == 1 ? b : c;
    int left = edges[first + slot];
    int width = edges[first + slot + 1] - left;

    for (int i = get_global_id(0); i < rows * width; i += get_global_size(0))
        out[i / width * columns + left + i % width] = x[i];
}

enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP };

// The coordinate that stands for `at`, which is less than one extent outside; -1 if none does.
int fold(int at, int extent, int mode)
{
    if (at >= 0 && at < extent)
        return at;
    switch (mode) {
    case PAD_EDGE:
        return clamp(at, 0, extent - 1);
    case PAD_REFLECT:
        return at < 0 ? -at : 2 * (extent - 1) - at;
    case PAD_WRAP:
        return (at + extent) % extent;
    default:
        return -1;
    }
}

// `axes` holds each axis's padding before, its extent and its padding after.
__kernel void pad(__global const T *x, __global T *out, __constant int *axes, int rank, int mode,
                  T value, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int rest = i, offset = 0, stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        int3 lengths = vload3(axis, axes);
        int padded = lengths.x + lengths.y + lengths.z;
        int at = fold(rest % padded - lengths.x, lengths.y, mode);
        if (at < 0) {
            out[i] = value;
            return;
        }
        offset += at * stride;
        stride *= lengths.y;
        rest /= padded;
    }
    out[i] = x[offset];
}

// x is [outer][extent][inner] and the result [outer][count][inner]. A negative index counts from
// the end. `gather` has one index for each of `count`, `gather_elements` one for each result.
T pick(__global const T *x, int i, long index, int extent, int count, int inner)
{
    if (index < 0)
        index += extent;
    return x[(i / inner / count * extent + index) * inner + i % inner];
}

__kernel void gather(__global const T *x, __global const long *indices, __global T *out,
                     int extent, int count, int inner, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = pick(x, i, indices[i / inner % count], extent, count, inner);
}

__kernel void gather_elements(__global const T *x, __global const long *indices, __global T *out,
                              int extent, int count, int inner, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = pick(x, i, indices[i], extent, count, inner);
}
