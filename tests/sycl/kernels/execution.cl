__kernel void dimensions(__global uint *out) {
    out[0] = get_work_dim();
    for (uint d = 0; d < 3; d++) out[1 + d] = get_global_size(d);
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

// Each of the four holds other values, so any overlap shows.
__kernel void four_sums(__global int4 *out, __local int *third, __local int *fourth) {
    __local int first[8], second[2][4];
    int id = get_global_id(0);
    group_sum(id, first);
    group_sum(2 * id, &second[0][0]);
    group_sum(3 * id, third);
    group_sum(4 * id, fourth);
    out[id] = (int4)(first[0], second[0][0], third[0], fourth[0]);
}

__kernel void alignment(__global ulong *out, __local char *odd, __local long16 *wide) {
    __local char small[3];
    __local char aligned[3] __attribute__((aligned(64)));
    out[0] = (ulong)wide % 128;
    out[1] = (ulong)aligned % 64;
    out[2] = sizeof(small);
}

__kernel void hoard(__global int *out) {
    __local int much[1 << 24];
    much[out[0]] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = much[out[1]];
}

typedef struct {
    char tag;
    long count;
} Record;

__kernel void by_value(__global long *out, char a, int unused, float4 b, Record c, long16 d) {
    out[0] = a;
    out[1] = b.w;
    out[2] = c.tag + c.count;
    out[3] = d.sf;
}

__kernel __attribute__((reqd_work_group_size(2, 3, 1))) void fixed(__global uint *out) {
    out[0] = get_local_size(0);
    out[1] = get_local_size(1);
}

__kernel void no_arguments(void) {}

__kernel void divide(__global int *a) {
    a[0] = a[0] / a[1];
    a[1] = 7;
}
