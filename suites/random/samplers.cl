// Random floats of type T. A work-item's counter is its index and the number of its attempt, so
// no value depends on the launch's shape or on another work-item.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#include "philox.h"

#if T_BITS == 64
typedef double real;
typedef double2 real2;
typedef double4 real4;
#else
typedef float real;
typedef float2 real2;
typedef float4 real4;
#endif

// An attempt fails less than once in 20, so a right device never runs out. A wrong one gives NaN
// and does not hang.
#define ATTEMPTS 32

// The middles of equal steps of (0, 1): exact, and never 0 or 1.
real4 four_uniforms(uint2 key, uint attempt)
{
    uint index = get_global_id(0);
    uint4 high = philox4x32((uint4)(index, attempt, 0u, 0u), key, 10);
#if T_BITS == 64
    uint4 low = philox4x32((uint4)(index, attempt, 1u, 0u), key, 10);
    return (convert_double4(upsample(high, low) >> 12) + 0.5) * 0x1p-52;
#else
    return (convert_float4(high >> 9) + 0.5f) * 0x1p-23f;
#endif
}

// Box and Muller's transform.
real2 two_normals(real2 u)
{
    real radius = sqrt(-2 * log(u.x));
    return (real2)(radius * cospi(2 * u.y), radius * sinpi(2 * u.y));
}

void store_four(real4 values, __global T *out, int n)
{
    real lanes[4] = {values.x, values.y, values.z, values.w};
    int first = 4 * get_global_id(0);
    for (int j = 0; j < min(4, n - first); j++)
        out[first + j] = (T)lanes[j];
}

__kernel void sample_uniform(__global T *out, int n, uint2 key)
{
    real4 u = four_uniforms(key, 0);
#if T_BITS == 16
    u = (floor(u * 0x1p10f) + 0.5f) * 0x1p-10f;  // Rounding to half could give 1.
#endif
    store_four(u, out, n);
}

__kernel void sample_normal(__global T *out, int n, uint2 key)
{
    real4 u = four_uniforms(key, 0);
    real2 a = two_normals(u.lo), b = two_normals(u.hi);
    // Not (real4)(a, b), which crashes Oclgrind 21.10's check of uninitialised values.
    store_four((real4)(a.x, a.y, b.x, b.y), out, n);
}

// A normal value, drawn again until it is less than `limit` in size.
__kernel void sample_truncated_normal(__global T *out, int n, uint2 key, float limit)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    real value = NAN;
    for (uint attempt = 0; attempt < ATTEMPTS && isnan(value); attempt++) {
        real2 z = two_normals(four_uniforms(key, attempt).lo);
        if (fabs(z.x) < limit)
            value = z.x;
        else if (fabs(z.y) < limit)
            value = z.y;
    }
    out[i] = (T)value;
}

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000). It needs a shape
// of at least 1, so a smaller one is drawn at alpha + 1 and scaled down.
__kernel void sample_gamma(__global T *out, int n, uint2 key, float alpha)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    real d = (alpha < 1 ? (real)alpha + 1 : (real)alpha) - (real)1 / 3;
    real c = rsqrt(9 * d);
    real value = NAN;
    for (uint attempt = 0; attempt < ATTEMPTS; attempt++) {
        real4 u = four_uniforms(key, attempt);
        real z = two_normals(u.lo).x;
        real root = 1 + c * z;
        real v = root * root * root;
        if (v > 0 && log(u.z) < z * z / 2 + d * (1 - v + log(v))) {
            value = alpha < 1 ? d * v * pow(u.w, 1 / (real)alpha) : d * v;
            break;
        }
    }
    out[i] = (T)value;
}
