// From the type T to every other, in the modes: none, rte, rtz, rtp and rtn.
#define EACH_MODE(f, name) f(name) f(name##_rte) f(name##_rtz) f(name##_rtp) f(name##_rtn)
#define TO_INTEGER(convert) integers[next_integer++ * count + i] = convert(x);
#define TO_FLOATING(convert) floats[next_float++ * count + i] = convert(x);
#define TO_HALF(store) store(x, next_half++ * count + i, halves);

__kernel void convert(__global const T *xs, __global long *integers, __global double *floats,
                      __global half *halves) {
    const size_t i = get_global_id(0), count = get_global_size(0);
    const T x = xs[i];
    int next_integer = 0, next_float = 0, next_half = 0;
    EACH_MODE(TO_INTEGER, convert_char_sat)
    EACH_MODE(TO_INTEGER, convert_uchar_sat)
    EACH_MODE(TO_INTEGER, convert_short_sat)
    EACH_MODE(TO_INTEGER, convert_ushort_sat)
    EACH_MODE(TO_INTEGER, convert_int_sat)
    EACH_MODE(TO_INTEGER, convert_uint_sat)
    EACH_MODE(TO_INTEGER, convert_long_sat)
    EACH_MODE(TO_INTEGER, convert_ulong_sat)
    EACH_MODE(TO_FLOATING, convert_float)
    EACH_MODE(TO_FLOATING, convert_double)
#if FLOATING
    EACH_MODE(TO_HALF, vstore_half)
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define CONVERT_TO_HALF(convert) halves[next_half++ * count + i] = convert(x);
    EACH_MODE(CONVERT_TO_HALF, convert_half)
#endif
}
