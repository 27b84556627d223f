// Casts whose types are arguments, as in a framework's copy between tensors of any two types.
//
// Half is only stored here, so no fp16 is needed. A complex number gives its real part to a
// real type, and is true unless both parts are zero.

// In the order of TYPES in test_dynamic.py.
enum {
    BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64,
    FLOAT16, FLOAT32, COMPLEX64, FLOAT64, COMPLEX128
};

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define IF_FP64(code) code
#else
#define IF_FP64(code)
#endif

// X(tag, type, extra) for each type that C's casts serve as they are, and for each complex type.
#define EACH_REAL(X, extra)                               \
    X(INT8, char, extra) X(UINT8, uchar, extra)           \
    X(INT16, short, extra) X(UINT16, ushort, extra)       \
    X(INT32, int, extra) X(UINT32, uint, extra)           \
    X(INT64, long, extra) X(UINT64, ulong, extra)         \
    X(FLOAT32, float, extra) IF_FP64(X(FLOAT64, double, extra))
#define EACH_COMPLEX(X, extra) X(COMPLEX64, float, extra) IF_FP64(X(COMPLEX128, double, extra))

// A macro cannot expand inside itself, so the functions that use EACH_REAL are listed here.
#define DEFINE_FOR_REALS(DEFINE)                                                     \
    DEFINE(char) DEFINE(uchar) DEFINE(short) DEFINE(ushort) DEFINE(int) DEFINE(uint) \
    DEFINE(long) DEFINE(ulong) DEFINE(float) IF_FP64(DEFINE(double))

#define IN(type, p) ((__global const type *)(p))
#define OUT(type, p) ((__global type *)(p))

// fetch_T(from, p): the value at p, whose type is `from`, as a T.
#define FETCH_CASE(tag, Source, Target) case tag: return (Target)IN(Source, p)[0];
#define DEFINE_FETCH(Target)                                     \
    Target fetch_##Target(int from, __global const uchar *p)     \
    {                                                            \
        switch (from) {                                          \
            EACH_REAL(FETCH_CASE, Target)                        \
            EACH_COMPLEX(FETCH_CASE, Target)                     \
        case FLOAT16: return (Target)vload_half(0, IN(half, p)); \
        default: return (Target)(*p != 0);                       \
        }                                                        \
    }
DEFINE_FOR_REALS(DEFINE_FETCH)

#define REAL_TRUTH(tag, Source, p) case tag: return IN(Source, p)[0] != 0;
#define COMPLEX_TRUTH(tag, Part, p) case tag: return IN(Part, p)[0] != 0 || IN(Part, p)[1] != 0;
bool fetch_bool(int from, __global const uchar *p)
{
    switch (from) {
        EACH_REAL(REAL_TRUTH, p)
        EACH_COMPLEX(COMPLEX_TRUTH, p)
    default: return fetch_float(from, p) != 0;
    }
}

#define IMAGINARY_CASE(tag, Part, Target) case tag: return (Target)IN(Part, p)[1];
#define DEFINE_FETCH_IMAGINARY(tag, Target, unused)                    \
    Target fetch_imaginary_##Target(int from, __global const uchar *p) \
    {                                                                  \
        switch (from) {                                                \
            EACH_COMPLEX(IMAGINARY_CASE, Target)                       \
        default: return 0;                                             \
        }                                                              \
    }
DEFINE_FETCH_IMAGINARY(COMPLEX64, float, )
IF_FP64(DEFINE_FETCH_IMAGINARY(COMPLEX128, double, ))

#define LOAD_REAL(tag, Target, p) case tag: OUT(Target, out)[i] = fetch_##Target(from, p); break;
#define LOAD_COMPLEX(tag, Part, p)                                   \
    case tag:                                                        \
        OUT(Part, out)[2 * i] = fetch_##Part(from, p);               \
        OUT(Part, out)[2 * i + 1] = fetch_imaginary_##Part(from, p); \
        break;

// From values that lie `stride` bytes apart to a packed array.
__kernel void load_and_cast(__global const uchar *x, int from, __global uchar *out, int to,
                            int stride, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    __global const uchar *p = x + i * stride;
    switch (to) {
        EACH_REAL(LOAD_REAL, p)
        EACH_COMPLEX(LOAD_COMPLEX, p)
    case FLOAT16:
#ifdef cl_khr_fp64
        // By way of float, a double would round twice.
        if (from == FLOAT64 || from == COMPLEX128) {
            vstore_half(IN(double, p)[0], i, OUT(half, out));
            break;
        }
#endif
        vstore_half(fetch_float(from, p), i, OUT(half, out));
        break;
    default:
        out[i] = fetch_bool(from, p);
    }
}

// store_T(to, p, real, imaginary): a number with parts of type T goes to p, as the type `to`.
#define STORE_REAL(tag, Target, p) case tag: OUT(Target, p)[0] = (Target)real; break;
#define STORE_COMPLEX(tag, Part, p) \
    case tag: OUT(Part##2, p)[0] = (Part##2)((Part)real, (Part)imaginary); break;
// vstore_half takes a float or a double: `* 1.0f` converts an integer, and leaves those two.
#define DEFINE_STORE(Source)                                                       \
    void store_##Source(int to, __global uchar *p, Source real, Source imaginary)  \
    {                                                                              \
        switch (to) {                                                              \
            EACH_REAL(STORE_REAL, p)                                               \
            EACH_COMPLEX(STORE_COMPLEX, p)                                         \
        case FLOAT16: vstore_half(real * 1.0f, 0, OUT(half, p)); break;            \
        default: *p = real != 0 || imaginary != 0;                                 \
        }                                                                          \
    }
DEFINE_FOR_REALS(DEFINE_STORE)

#define SEND_REAL(tag, Source, p) case tag: store_##Source(to, p, IN(Source, x)[i], 0); break;
#define SEND_COMPLEX(tag, Part, p) \
    case tag: store_##Part(to, p, IN(Part##2, x)[i].s0, IN(Part##2, x)[i].s1); break;

// From a packed array to places that lie `stride` bytes apart.
__kernel void cast_and_store(__global const uchar *x, int from, __global uchar *out, int to,
                             int stride, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    __global uchar *p = out + i * stride;
    switch (from) {
        EACH_REAL(SEND_REAL, p)
        EACH_COMPLEX(SEND_COMPLEX, p)
    case FLOAT16:
        store_float(to, p, vload_half(i, IN(half, x)), 0);
        break;
    default:
        store_uchar(to, p, x[i] != 0, 0);
    }
}
