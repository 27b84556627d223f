// Half as a storage format. Every device has this, with or without cl_khr_fp16.

__kernel void load(__global const half *x, __global float *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = vload_half(i, x);
}

// One row of `out` for each way of rounding.
__kernel void store(__global const float *x, __global half *out, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        vstore_half(x[i], i, out);
        vstore_half_rte(x[i], n + i, out);
        vstore_half_rtz(x[i], 2 * n + i, out);
        vstore_half_rtp(x[i], 3 * n + i, out);
        vstore_half_rtn(x[i], 4 * n + i, out);
    }
}

// A work-item scales four values, or what is left of them.
__kernel void scale(__global const half *x, __global half *out, float factor, int n)
{
    int item = get_global_id(0);
    if (4 * item + 4 <= n) {
        vstore_half4(vload_half4(item, x) * factor, item, out);
    } else {
        for (int i = 4 * item; i < n; i++)
            vstore_half(vload_half(i, x) * factor, i, out);
    }
}
