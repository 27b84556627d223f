// Index arithmetic that goes wrong if it is done in too few bits, or with the wrong sign.
// Each index ends up small, so a table of 512 will do. `middle` has 256 values on either side.

#define PARAMETERS \
    __global const uint *table, __global const long *terms, __global uint *out
#define BEGIN                                  \
    __global const uint *middle = table + 256; \
    size_t i = get_global_id(0);               \
    long a = terms[2 * i], b = terms[2 * i + 1]

__kernel void wide_product(PARAMETERS)
{
    BEGIN;
    out[i] = table[(ulong)(uint)a * (uint)b % 509];
}

__kernel void wide_quotient(PARAMETERS)
{
    BEGIN;
    out[i] = middle[a / (b >> 8 | 1) % 251];
}

__kernel void upper_half(PARAMETERS)
{
    BEGIN;
    out[i] = table[((i << 32) + (ulong)a + (uint)b) >> 32 & 511];
}

__kernel void scaled_id(PARAMETERS)
{
    BEGIN;
    out[i] = table[(get_global_id(0) * (ulong)(uint)a + get_local_id(0) * (ulong)b) % 509];
}

__kernel void negative(PARAMETERS)
{
    BEGIN;
    out[i] = middle[(char)a] - *(middle - (int)b % 256)
           + (middle + (short)a % 128)[-(int)(i % 128)];
}

// The sum wraps in 32 bits before it is widened to an address.
__kernel void wrapping_sum(PARAMETERS)
{
    BEGIN;
    uint start = (uint)terms[0] | 0xffffff00u, back = -start;
    out[i] = table[start + (uint)i % 256 + back] + table[(start + (uint)i) % 512];
}

// The counters wrap in mid-loop, so they cannot be widened.
__kernel void wrapping_counters(PARAMETERS)
{
    BEGIN;
    uint sum = 0;
    uchar narrow = a | 0xf0;
    for (uint wide = (uint)b | 0xfffffff0u, left = 20; left; wide++, narrow++, left--)
        sum = 3 * sum + table[narrow] + table[wide % 509];
    out[i] = sum;
}

// The counter crosses 2^31 or 2^32.
__kernel void wide_counter(PARAMETERS)
{
    BEGIN;
    long edge = 1L << (31 + (a & 1));
    uint sum = 0;
    for (long k = edge - (b & 7); k < edge + (a >> 1 & 7); k++)
        sum = 3 * sum + middle[k - edge] + table[k % 509];
    out[i] = sum;
}

// A difference counts elements, here of 12 bytes, and may be negative.
__kernel void pointer_difference(PARAMETERS)
{
    BEGIN;
    typedef struct { uint parts[3]; } Triple;
    __global const Triple *first = (__global const Triple *)table;
    __global const Triple *p = first + (a & 127), *q = first + (b & 127);
    out[i] = middle[p - q] + (p < q);
}
