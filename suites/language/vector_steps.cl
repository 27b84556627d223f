// vec_step and sizeof of each type, and of an expression of it.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define MEASURE(type)                                     \
    {                                                     \
        type value = (type)(0);                           \
        __global type *first = (__global type *)room;     \
        *out++ = vec_step(type);                          \
        *out++ = vec_step(value);                         \
        *out++ = sizeof(value);                           \
        *out++ = sizeof(type[3]);                         \
        *out++ = (__global uchar *)(first + *two) - room; \
    }
#define MEASURE_WIDTHS(type)                        \
    MEASURE(type) MEASURE(type##2) MEASURE(type##3) \
    MEASURE(type##4) MEASURE(type##8) MEASURE(type##16)

__kernel void measure(__global uchar *room, __global const int *two, __global int *out)
{
    TYPES
}
