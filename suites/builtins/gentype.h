// One kernel holds many built-ins at many types and widths, since each build is slow.
// gentype.py defines a DO_NAME number for each call, and FORMS as a list such as
// `FOR_char(0,1)FOR_char(1,16)`: a type, the form's number and its width. A source defines the
// FOR_ macros of its types with FORM, and ends with `DISPATCH`.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// So that `T##N` names a scalar when N is 1.
#define char1 char
#define uchar1 uchar
#define short1 short
#define ushort1 ushort
#define int1 int
#define uint1 uint
#define long1 long
#define ulong1 ulong
#define half1 half
#define float1 float
#define double1 double

// This work-item's first, second and third argument.
#define X(T) (((__global const T *)xs)[item])
#define Y(T) (((__global const T *)ys)[item])
#define Z(T) (((__global const T *)zs)[item])

#define CALL(number, Result, value)             \
    case number:                                \
        ((__global Result *)out)[item] = value; \
        break;

#define FORM(number, calls)         \
    case number:                    \
        switch (call) { calls }     \
        break;

#define DISPATCH                                                                        \
    __kernel void dispatch(__global const uchar *xs, __global const uchar *ys,          \
                           __global const uchar *zs, __global uchar *out, int form,     \
                           int call)                                                    \
    {                                                                                   \
        size_t item = get_global_id(0);                                                 \
        switch (form) { FORMS }                                                         \
    }
