// Complex arithmetic on pairs of T: x is the real part and y the imaginary.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if T_BITS == 64
typedef double2 Complex;
#else
typedef float2 Complex;
#endif

__kernel void complex_add(__global const Complex *a, __global const Complex *b,
                          __global Complex *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = a[i] + b[i];
}

__kernel void complex_multiply(__global const Complex *a, __global const Complex *b,
                               __global Complex *out, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        Complex p = a[i], q = b[i];
        out[i] = p.x * q + p.y * (Complex)(-q.y, q.x);
    }
}

// Smith's method, which squares nothing and so does not overflow on the way.
__kernel void complex_divide(__global const Complex *a, __global const Complex *b,
                             __global Complex *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Complex p = a[i], q = b[i];
    if (q.x == 0 && q.y == 0) {
        out[i] = p / fabs(q);
    } else if (fabs(q.x) >= fabs(q.y)) {
        T ratio = q.y / q.x;
        out[i] = (Complex)(p.x + p.y * ratio, p.y - p.x * ratio) / (q.x + q.y * ratio);
    } else {
        T ratio = q.x / q.y;
        out[i] = (Complex)(p.x * ratio + p.y, p.y * ratio - p.x) / (q.x * ratio + q.y);
    }
}

__kernel void complex_abs(__global const Complex *a, __global T *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = hypot(a[i].x, a[i].y);
}
