// One kernel holds many built-ins at many types and widths, since each build is slow.
// gentype.py defines a DO_NAME number for each call, and KERNELS as a list such as
// `DISPATCH(0,FOR_char(0,1)FOR_char(1,16))`, where a form has a type, a number and a width.
// A source defines the FOR_ macros of its types with FORM, and ends with `KERNELS`.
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
        switch (job.call) { calls } \
        break;

// What one work-group does. The offsets of its arguments and results are in bytes.
struct Job {
    int form, call;
    int x, y, z, out;
};

#define DISPATCH(number, forms)                                                               \
    __kernel void dispatch##number(__global const struct Job *jobs,                           \
                                   __global const uchar *arguments, __global uchar *results)  \
    {                                                                                         \
        struct Job job = jobs[get_group_id(0)];                                               \
        __global const uchar *xs = arguments + job.x;                                         \
        __global const uchar *ys = arguments + job.y;                                         \
        __global const uchar *zs = arguments + job.z;                                         \
        __global uchar *out = results + job.out;                                              \
        size_t item = get_local_id(0);                                                        \
        switch (job.form) { forms }                                                           \
    }
