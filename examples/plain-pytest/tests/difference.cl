kernel void difference(global const T *x, global T *y, int count)
{
    int i = get_global_id(0);
    if (i < count)
        y[i] = x[i + 1] - x[i];
}
