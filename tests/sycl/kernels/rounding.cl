#pragma OPENCL FP_CONTRACT OFF

// A fast floating-point model changes each of these.
__kernel void as_written(__global const float *in, __global float *out) {
    float near_one = in[0], large = in[1], not_a_number = in[2], zero = in[3];
    out[0] = near_one * near_one - in[4];
    out[1] = (near_one + large) - large;
    out[2] = not_a_number != not_a_number;
    out[3] = -zero + 0.0f;
}
