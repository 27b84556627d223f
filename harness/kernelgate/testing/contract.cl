// The kernels of the backend contract. OFFSET is a macro of the build.

kernel void affine(global const float *x, global float *y, float scale, int count) {
    int i = get_global_id(0);
    if (i < count) y[i] = scale * x[i] + OFFSET;
}

kernel void widen(global long *out, char a, ushort b, int c, long d) {
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = d;
}

// Three numbers for each work-item and dimension.
kernel void locate(global int *out) {
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    global int *mine = out + 9 * (row * get_global_size(0) + get_global_id(0));
    for (uint d = 0; d < 3; d++) {
        mine[3 * d] = get_global_id(d);
        mine[3 * d + 1] = get_group_id(d);
        mine[3 * d + 2] = get_local_id(d);
    }
}

// Each group of 8 reverses its values, through a local array and a local argument.
kernel void reverse(global int *values, local int *given) {
    local int own[8];
    int me = get_local_id(0);
    own[me] = values[get_global_id(0)];
    given[me] = 100 * own[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = own[7 - me] + given[7 - me];
}

kernel void store(global int *out, int index) { out[index] = 1; }
