// The kernels around EVALUATE. The host spells out its uses on literals, as PAIRS and SECONDS.

#define ROW(index) (results + (index) * EXPRESSIONS)

__kernel void both_literal(__global T *out)
{
    PAIRS
}

__kernel void one_literal(__global const T *x, __global T *results)
{
    T a = x[get_global_id(0)];
    __global T *out = ROW(get_global_id(0) * SECOND_COUNT);
    SECONDS
}

__kernel void neither_literal(__global const T *x, __global const T *y, __global T *results)
{
    T a = x[get_global_id(0)], b = y[get_global_id(0)];
    __global T *out = ROW(get_global_id(0));
    EVALUATE(a, b)
}
