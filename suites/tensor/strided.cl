// Operations that write a dense result and read their operands through strides.

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define MAX_RANK 6

// Where an operand keeps each element of the result. A stride is 0 on a broadcast axis, and
// negative on a reversed one. It is passed by value, as frameworks do to save a copy.
typedef struct {
    int rank;
    int start;
    int extents[MAX_RANK];
    int strides[MAX_RANK];
} View;

int locate(View view, int i)
{
    int offset = view.start;
    for (int axis = view.rank - 1; axis >= 0; axis--) {
        offset += i % view.extents[axis] * view.strides[axis];
        i /= view.extents[axis];
    }
    return offset;
}

// A permutation or a slice, according to the view.
__kernel void copy_view(__global T *out, int n, __global const T *x, View view)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = x[locate(view, i)];
}

#define BINARY(name, Result, expression)                                                    \
    __kernel void name(__global Result *out, int n, __global const T *left, View left_view, \
                       __global const T *right, View right_view)                            \
    {                                                                                       \
        int i = get_global_id(0);                                                           \
        if (i < n) {                                                                        \
            T a = left[locate(left_view, i)];                                               \
            T b = right[locate(right_view, i)];                                             \
            out[i] = expression;                                                            \
        }                                                                                   \
    }

BINARY(add, T, a + b)
BINARY(subtract, T, a - b)
BINARY(multiply, T, a * b)
BINARY(divide, T, a / b)
BINARY(less, uchar, a < b)

// Unlike fmax and fmin, these pass a NaN on. The cast lets T be an integer.
BINARY(maximum, T, (a > b || isnan((float)a)) ? a : b)
BINARY(minimum, T, (a < b || isnan((float)a)) ? a : b)

__kernel void where(__global T *out, int n, __global const uchar *mask, View mask_view,
                    __global const T *left, View left_view, __global const T *right,
                    View right_view)
{
    int i = get_global_id(0);
    if (i < n) {
        bool chosen = mask[locate(mask_view, i)];
        out[i] = chosen ? left[locate(left_view, i)] : right[locate(right_view, i)];
    }
}
