// bfloat16. The host sees its bit patterns.

#include <cuda_bf16.h>

extern "C" __global__ void narrow(const float *x, unsigned short *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __bfloat16_as_ushort(__float2bfloat16_rn(x[i]));
}

extern "C" __global__ void widen(const unsigned short *x, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __bfloat162float(__ushort_as_bfloat16(x[i]));
}

// Four rows of n results. A thread takes a packed pair, and the last of an odd n a single value.
// Every row starts at a multiple of `pitch`, which is even.
extern "C" __global__ void arithmetic(const unsigned short *operands, unsigned short *results,
                                      int n, int pitch)
{
    int i = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (i + 1 < n) {
        auto x = reinterpret_cast<const __nv_bfloat162 *>(operands + i);
        auto out = reinterpret_cast<__nv_bfloat162 *>(results + i);
        int row = pitch / 2;
        out[0] = __hadd2(x[0], x[row]);
        out[row] = __hsub2(x[0], x[row]);
        out[2 * row] = __hmul2(x[0], x[row]);
        out[3 * row] = __hfma2(x[0], x[row], x[2 * row]);
    } else if (i < n) {
        auto x = reinterpret_cast<const __nv_bfloat16 *>(operands + i);
        auto out = reinterpret_cast<__nv_bfloat16 *>(results + i);
        out[0] = __hadd(x[0], x[pitch]);
        out[pitch] = __hsub(x[0], x[pitch]);
        out[2 * pitch] = __hmul(x[0], x[pitch]);
        out[3 * pitch] = __hfma(x[0], x[pitch], x[2 * pitch]);
    }
}
