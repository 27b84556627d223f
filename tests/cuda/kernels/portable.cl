kernel void number(global uint *out) {
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    size_t i = row * get_global_size(0) + get_global_id(0);
    out[i] = 4 * i + get_work_dim();
}

// Each kind of local memory gets a value of its own, so that an overlap shows.
kernel void three_locals(global int *out, local char *bytes, local int4 *vectors) {
    local int words[64];
    size_t i = get_local_id(0), other = 63 - i;
    if (i < 3) bytes[i] = 1;
    vectors[i] = (int4)(10 * i);
    words[i] = 1000 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = bytes[i % 3] + vectors[other].x + words[other];
}

typedef struct {
    char tag;
    long value;
} Pair;

kernel void echo(global long *out, char c, long16 wide, Pair pair, int3 three, short last) {
    out[0] = c;
    out[1] = wide.sf;
    out[2] = pair.value;
    out[3] = three.z;
    out[4] = last;
}

__attribute__((reqd_work_group_size(8, 2, 1)))
kernel void fixed_group(global uint *out) {
    out[0] = get_local_size(0);
    out[1] = get_local_size(1);
}
