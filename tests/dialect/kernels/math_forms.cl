// Calls whose arguments have mixed types. Each CHECK stores 1 if the call has the type and the
// value that OpenCL C gives it. `in` holds 0, 1, 2 and so on.
#ifdef HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define CHECK(call, type, last_lane, expected) \
    { type got = call; ok[next++] = sizeof(call) == sizeof(type) && got last_lane == expected; }

__kernel void forms(__global const T *in, __global int *ok, __global T *stored) {
    const T two = in[2], three = in[3];
    const T2 v2 = (T2)(in[1], in[2]);
    const T3 v3 = (T3)(v2, in[3]);
    const T4 v4 = (T4)(v3, in[4]);
    const T8 v8 = (T8)(v4, v4 + in[4]);
    const T16 v16 = (T16)(v8, v8 + in[8]);
    int next = 0;
    int3 exponents;

    CHECK(fmax(-two, 0), T, , 0)
    CHECK(fmin(7, three), T, , 3)
    CHECK(rint(pow(three, 2)), T, , 9)
    CHECK(fma(two, 3, 1u), T, , 7)
    CHECK(ldexp(three, (char)2), T, , 12)
    CHECK(fmax(v2, three), T2, .y, 3)
    CHECK(fmin(v3, 2), T3, .z, 2)
    CHECK(fmin(v4, 2.5f), T4, .w, 2.5f)
    CHECK(fdim(20, v16), T16, .sf, 4)
    CHECK(fma(v8, two, v8), T8, .s7, 24)
    CHECK(ldexp(v16, 2), T16, .sf, 64)
    CHECK(ldexp(v3, (int3)(0, 1, 3)), T3, .z, 24)
    CHECK(rint(pown(v8, 2)), T8, .s7, 64)
    CHECK(fmax(v4.wzy, v8.s012), T3, .z, 3)
    CHECK(fabs(-v16.hi), T8, .s7, 16)
    CHECK(ilogb(v16), int16, .sf, 4)
    CHECK(frexp(v3, &exponents), T3, .z, 0.75f)
    CHECK(exponents, int3, .z, 2)
    CHECK(fract(three / two, stored), T, , 0.5f)
    CHECK(stored[0], T, , 1)
    CHECK(ilogb(in[0]), int, , FP_ILOGB0)
    CHECK(ilogb(in[0] / in[0]), int, , FP_ILOGBNAN)
    CHECK(rint(native_sqrt(16)), float, , 4)
    CHECK(rint(half_divide((float4)(8), 2)), float4, .w, 4)
}
