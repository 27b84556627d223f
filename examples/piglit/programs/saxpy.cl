/*!
[config]
name: saxpy
kernel_name: saxpy
global_size: 4 0 0

[test]
name: whole numbers
arg_in:  0 float 2
arg_in:  1 buffer float[4] 1 2 3 4
arg_in:  2 buffer float[4] repeat 10
arg_out: 2 buffer float[4] 12 14 16 18

[test]
name: infinities
arg_in:  0 float inf
arg_in:  1 buffer float[4] 1 -1 0 0x1p-3
arg_in:  2 buffer float[4] repeat 0
arg_out: 2 buffer float[4] inf -inf nan inf
!*/

kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
