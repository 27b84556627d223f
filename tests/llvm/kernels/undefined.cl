// Each takes 64 ints, all 0 at first, and two numbers. A comment marks the line to be blamed.
#define KERNEL(name) __kernel void name(__global int *data, int a, int b)

int helper(int a, int b) {
    return a * b;  // in_a_helper
}

KERNEL(sum) {
    if (get_global_id(0) == 13) data[0] = a + b;  // sum
}

KERNEL(in_a_helper) { data[0] = helper(a, b); }

KERNEL(negation) {
    data[0] = -a;  // negation
}

KERNEL(vector_difference) {
    int4 fine = (int4)(a) - (int4)(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4(fine - (int4)(0, 0, b, 0), 0, data);  // vector_difference
}

KERNEL(division) {
    data[1] = b / (data[2] + 1);
    data[0] = a / b;  // division
}

KERNEL(vector_remainder) {
    long2 value = (long2)(a);
    value %= (long2)(1, b);  // vector_remainder
    data[0] = value.y;
}

KERNEL(local_index) {
    __local int tile[8];
    tile[a] = b;  // local_index
}

KERNEL(misaligned) {
    data[0] = *(__global int *)((__global char *)data + a);  // misaligned
}

KERNEL(misaligned_load) {
    data[8] = 1;
    data[0] = vload2(0, (__global int *)((__global char *)data + a)).y;  // misaligned_load
}

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} Packed;

// a is INT_MAX and b is 0.
KERNEL(defined_by_opencl) {
    data[0] = 1 << (b + 33);
    data[1] = a << (b + 1);
    data[2] = isinf(1.0f / b);
    data[3] = (uint)a + (uint)a + 3;
    data[4] = ((ushort2)(a) * (ushort2)(a)).y;
    data[5] = add_sat(a, a) == mad_sat(a, a, a);
    data[6] = abs(b - a - 1) >> 31;
    data[7] = ((char2)(b + 127) + (char2)(1)).x;
    atomic_add(data + 8, a), atomic_add(data + 8, a);
    data[9] = ((__global Packed *)(data + 16))[1].value;
    data[10] = convert_int_sat(a * 4.0f);
}
