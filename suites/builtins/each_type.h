// Lists of types and widths, for kernels that choose a built-in at run time: all of their
// functions then cost one build. The numbers are the positions in TYPES of each_type.py.
#if HAS_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define IF_FP16(code) code
#else
#define IF_FP16(code)
#endif

#if HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define IF_FP64(code) code
#else
#define IF_FP64(code)
#endif

#define EACH_INTEGER(X) \
    X(0, char) X(1, uchar) X(2, short) X(3, ushort) X(4, int) X(5, uint) X(6, long) X(7, ulong)
#define EACH_FLOAT(X) IF_FP16(X(8, half)) X(9, float) IF_FP64(X(10, double))
#define EACH_WIDTH(X, a, b) X(a, b, 2) X(a, b, 3) X(a, b, 4) X(a, b, 8) X(a, b, 16)

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
