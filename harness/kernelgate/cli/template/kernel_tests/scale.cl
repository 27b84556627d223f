// Portable OpenCL C: OpenCL targets build it as it is, and the others translate it.
kernel void scale(global const float *x, global float *y, float factor, int count)
{
    int i = get_global_id(0);
    if (i < count)
        y[i] = factor * x[i];
}
