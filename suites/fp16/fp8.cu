// Conversions of the 8-bit float FORMAT, which is __NV_E4M3 or __NV_E5M2.

#include <cuda_fp8.h>

extern "C" __global__ void narrow(const float *x, unsigned char *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __nv_cvt_float_to_fp8(x[i], __NV_SATFINITE, FORMAT);
}

extern "C" __global__ void widen(const unsigned char *x, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __half2float(__nv_cvt_fp8_to_halfraw(x[i], FORMAT));
}
