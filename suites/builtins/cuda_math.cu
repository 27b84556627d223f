#include "cuda_calls.h"

#define BOTH1(name) CALL1(float, name##f, float) CALL1(double, name, double)
#define BOTH2(name) CALL2(float, name##f, float, float) CALL2(double, name, double, double)
#define BOTH3(name) \
    CALL3(float, name##f, float, float, float) CALL3(double, name, double, double, double)
#define BOTH4(name) CALL4(float, name##f, float) CALL4(double, name, double)

BOTH1(rcbrt)
BOTH2(rhypot)
BOTH3(norm3d)
BOTH3(rnorm3d)
BOTH4(norm4d)
BOTH4(rnorm4d)

BOTH1(erfinv)
BOTH1(erfcinv)
BOTH1(erfcx)
BOTH1(normcdf)
BOTH1(normcdfinv)

BOTH1(j0)
BOTH1(j1)
BOTH1(y0)
BOTH1(y1)
BOTH1(cyl_bessel_i0)
BOTH1(cyl_bessel_i1)
CALL2(float, jnf, int, float)
CALL2(double, jn, int, double)
CALL2(float, ynf, int, float)
CALL2(double, yn, int, double)

BOTH1(nearbyint)
CALL2(float, scalbnf, float, int)
CALL2(double, scalbn, double, int)
CALL2(float, scalblnf, float, int)
CALL2(double, scalbln, double, int)

CALL2(float, __fdividef, float, float)
CALL1(float, __expf, float)
CALL1(float, __exp10f, float)
CALL1(float, __logf, float)
CALL1(float, __log2f, float)
CALL1(float, __log10f, float)
CALL1(float, __sinf, float)
CALL1(float, __cosf, float)
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208 // It came with CUDA 12.8.
CALL1(float, __tanhf, float)
#endif

// A function with two outputs gets a kernel for each.
#define SINE_AND_COSINE(T, name)                             \
    __device__ T part_of_##name(T x, int part)               \
    {                                                        \
        T parts[2];                                          \
        name(x, &parts[0], &parts[1]);                       \
        return parts[part];                                  \
    }                                                        \
    KERNEL(call_##name##_sin, T, part_of_##name(a[i], 0), const T *a) \
    KERNEL(call_##name##_cos, T, part_of_##name(a[i], 1), const T *a)

SINE_AND_COSINE(float, __sincosf)
SINE_AND_COSINE(float, sincospif)
SINE_AND_COSINE(double, sincospi)
