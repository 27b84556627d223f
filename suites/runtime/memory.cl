// Buffers at their extremes, and constant memory.

// Either part may be empty.
__kernel void join(__global const uint *a, int a_count, __global const uint *b, int b_count,
                   __global uint *out)
{
    int i = get_global_id(0);
    if (i < a_count)
        out[i] = a[i];
    else if (i < a_count + b_count)
        out[i] = b[i - a_count];
}

// Each row has its own pair of offsets, below 16. A work-item moves 16 bytes.
__kernel void copy_at_offsets(__global const uchar *x, __global uchar *out, int pitch)
{
    int row = get_global_id(0);
    int piece = get_global_id(1);
    uchar16 bytes = vload16(piece, x + row * pitch + row / 16);
    vstore16(bytes, piece, out + row * pitch + row % 16);
}

__kernel void exchange_at(__global uchar *large, __global const ulong *places,
                          __global uchar *values)
{
    int i = get_global_id(0);
    uchar old = large[places[i]];
    large[places[i]] = values[i];
    values[i] = old;
}

__kernel void number(__global uint *out)
{
    out[get_global_id(0)] = get_global_id(0);
}

typedef struct {
    char shift;
    int scale;
} Step;

__constant ushort PRIMES[7] = {2, 3, 5, 7, 251, 257, 65521};
__constant Step STEPS[3] = {{-1, 100000}, {2, -3}, {-128, 7}};
__constant int4 CORNERS = (int4)(10, -20, 30, -40);

// Neighbouring work-items read different places, which constant caches are not made for.
__kernel void look_up(__constant int *table, __global const int *places, __global int *out)
{
    int i = get_global_id(0);
    int place = places[i];
    out[4 * i] = table[place];
    out[4 * i + 1] = PRIMES[place % 7];
    out[4 * i + 2] = STEPS[place % 3].scale + STEPS[place % 3].shift;
    out[4 * i + 3] = place % 2 ? CORNERS.w : CORNERS.z;
}
