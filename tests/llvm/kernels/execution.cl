#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void positions(__global uint *out) {
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    __global uint *mine = out + 10 * (row * get_global_size(0) + get_global_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint d = 0; d < 3; d++) {
        mine[d] = get_local_id(d);
        mine[3 + d] = get_group_id(d);
        mine[6 + d] = get_num_groups(d);
    }
    mine[9] = get_work_dim();
}

int group_sum(int value, __local int *scratch) {
    size_t id = get_local_id(0);
    scratch[id] = value;
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) scratch[id] += scratch[id + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}

__kernel void subtract_sum(__global int *values, __local int *scratch) {
    int mine = values[get_global_id(0)];
    values[get_global_id(0)] = mine - group_sum(mine, scratch);
}

__kernel void rotate_twice(__global int *restrict values, __local int *restrict second) {
    __local int first[8];
    size_t id = get_local_id(0);
    first[id] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    second[id] = first[(id + 1) % 8];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = second[(id + 1) % 8];
}

__kernel void read_unset(__global float *out, __local float *given) {
    __local float declared[1];
    out[2 * get_global_id(0)] = declared[0];
    out[2 * get_global_id(0) + 1] = given[0];
    declared[0] = given[0] = 1.0f;
}

__kernel void take_tickets(__global int *counter, __global int *tickets) {
    tickets[get_global_id(0)] = atomic_inc(counter);
}

typedef struct {
    char tag;
    double weight;
} Record;

__kernel void by_value(__global double *out, char a, float4 b, half c, Record d, ulong e) {
    out[0] = a;
    out[1] = b.w;
    out[2] = (float)c;
    out[3] = d.tag + d.weight;
    out[4] = e;
}

__kernel void narrow(__global const double *in, __global half *out) {
    out[get_global_id(0)] = (half)in[get_global_id(0)];
}

__kernel void widen(__global const half *in, __global float *out) {
    out[get_global_id(0)] = (float)in[get_global_id(0)];
}

__kernel void add_twice(__global half *x) { x[0] = x[0] + x[1] + x[1]; }

__kernel void divide(__global const int *a, __global const int *b, __global int *out) {
    size_t id = get_global_id(0);
    int4 lanes = (int4)(a[id]) / b[id];
    int rest = a[id];
    rest %= b[id];
    out[id] = a[id] / b[id] + lanes.w + rest;
}

__kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed_size(__global uint *out) {
    out[get_global_id(0)] = get_local_size(0);
}

__kernel void greet(int number) { printf("item %d\n", number + (int)get_global_id(0)); }

__kernel void huge_private(__global int *out, int index) {
    volatile int table[1 << 18];
    barrier(CLK_LOCAL_MEM_FENCE);
    table[index] = 1;
    out[0] = table[index];
}

__kernel void spin(int forever) {
    while (forever) {
    }
}
