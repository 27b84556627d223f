// The count is a size_t, to which a uint converts like any other argument.
__kernel void prefetched(__global const uint *in, __global uint *out, uint count)
{
    prefetch(in, count);
    out[get_global_id(0)] = in[get_global_id(0)];
}
