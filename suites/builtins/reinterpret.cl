// as_T, for each pair of types with the same size and the same number of lanes, and from 4 lanes
// to 3. OpenCL leaves the result for any other pair to the implementation.
#include "each_type.h"

#define BYTES 128
#define AS(to, from) *(__global to *)out = as_##to(*(__global const from *)x); break;
#define AS_VECTOR(to, from, width) case width: AS(to##width, from##width)

// Width 0 stands for 4 lanes to 3.
#define PAIR(to_number, to, from_number, from)      \
    case to_number * 16 + from_number:              \
        switch (width) {                            \
        case 0: AS(to##3, from##4)                  \
        case 1: AS(to, from)                        \
        EACH_WIDTH(AS_VECTOR, to, from)             \
        }                                           \
        break;

#define FROM_8(number, to) PAIR(number, to, 0, char) PAIR(number, to, 1, uchar)
#define FROM_16(number, to) \
    PAIR(number, to, 2, short) PAIR(number, to, 3, ushort) IF_FP16(PAIR(number, to, 8, half))
#define FROM_32(number, to) \
    PAIR(number, to, 4, int) PAIR(number, to, 5, uint) PAIR(number, to, 9, float)
#define FROM_64(number, to) \
    PAIR(number, to, 6, long) PAIR(number, to, 7, ulong) IF_FP64(PAIR(number, to, 10, double))

__kernel void reinterpret(int target, int source, __global const int *widths,
                          __global const uchar *x, __global uchar *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int width = widths[i];
    x += i * BYTES;
    out += i * BYTES;
    switch (target * 16 + source) {
        FROM_8(0, char) FROM_8(1, uchar)
        FROM_16(2, short) FROM_16(3, ushort) IF_FP16(FROM_16(8, half))
        FROM_32(4, int) FROM_32(5, uint) FROM_32(9, float)
        FROM_64(6, long) FROM_64(7, ulong) IF_FP64(FROM_64(10, double))
    }
}
