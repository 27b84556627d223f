// FUNCTION on every float of some blocks, at WIDTH 1 or 16, with nothing but a store after it.
#define BLOCK 4096

__kernel void unchecked(__global const uint *first, __global float *results) {
    const size_t i = get_global_id(0);
    const uint bits = first[i / (BLOCK / WIDTH)] + (uint)(i % (BLOCK / WIDTH)) * WIDTH;
#if WIDTH == 1
    results[i] = FUNCTION(as_float(bits));
#else
    const uint16 lanes = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    ((__global float16 *)results)[i] = FUNCTION(as_float16(bits + lanes));
#endif
}
