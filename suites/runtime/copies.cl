// Moving values from one buffer to another.

__kernel void copy(__global const T *x, __global T *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = x[i];
}

// Four values a work-item, from and to addresses that are aligned only to one value.
__kernel void copy_range(__global const T *x, __global T *out, int from, int to, int n)
{
    int item = get_global_id(0);
    if (4 * item + 4 <= n) {
        vstore4(vload4(item, x + from), item, out + to);
    } else {
        for (int i = 4 * item; i < n; i++)
            out[to + i] = x[from + i];
    }
}

// Narrow arguments between wide ones, so that each needs padding before it.
__kernel void echo_arguments(char a, long b, ushort c, float d, uchar e, int4 f, short g, uint h,
                             __global long *integers, __global float *real)
{
    integers[0] = a;
    integers[1] = b;
    integers[2] = c;
    integers[3] = e;
    vstore4(convert_long4(f), 1, integers);
    integers[8] = g;
    integers[9] = h;
    real[0] = d;
}
