// Conversions between half and each other type. A work-item converts a pair of values twice:
// one by one into the first row of `out`, and as a vector into the second.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define CONVERSION(name, From, To, scalar, vector)                          \
    __kernel void name(__global const From *x, __global To *out, int pairs) \
    {                                                                       \
        int i = get_global_id(0);                                           \
        if (i < pairs) {                                                    \
            out[2 * i] = scalar(x[2 * i]);                                  \
            out[2 * i + 1] = scalar(x[2 * i + 1]);                          \
            vstore2(vector(vload2(i, x)), pairs + i, out);                  \
        }                                                                   \
    }

#define CASTS(Type)                                                 \
    CONVERSION(from_##Type, Type, half, (half), convert_half2)      \
    CONVERSION(to_##Type, half, Type, (Type), convert_##Type##2)

#define INTEGER(Type) \
    CASTS(Type)       \
    CONVERSION(saturate_##Type, half, Type, convert_##Type##_sat_rte, convert_##Type##2_sat_rte)

INTEGER(char)
INTEGER(uchar)
INTEGER(short)
INTEGER(ushort)
INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)
CASTS(float)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CASTS(double)
#endif
