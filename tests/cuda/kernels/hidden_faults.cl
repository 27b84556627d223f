// Each kernel but the first has a fault, and still copies `in` to `out` on a GPU. They take one
// group of 64, and `zero`, which the compiler cannot know to be 0. None of them can hang.
// A comment marks each line that may be blamed.
#define KERNEL(name) \
    __kernel void name(__global const int *in, __global int *out, __global int *spare, int zero)

KERNEL(sound) {
    __local int tile[64];
    size_t i = get_local_id(0);
    tile[63 - i] = in[63 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i];
}

KERNEL(race) {
    __local int tile[64];
    size_t i = get_local_id(0);
    tile[i] = in[i];  // race
    out[i] = in[i] + zero * tile[63 - i];  // race
}

KERNEL(race_in_builtin) {
    __local int tile[128];
    size_t i = get_local_id(0);
    vstore2((int2)(in[i]), i, tile);  // race_in_builtin
    out[i] = in[i] + zero * vload2(63 - i, tile).y;  // race_in_builtin
}

KERNEL(global_race) {
    size_t i = get_local_id(0);
    spare[0] = i;
    out[i] = in[i];
}

KERNEL(unwritten) {
    size_t i = get_global_id(0);
    out[i] = in[i] + zero * spare[i];  // unwritten
}

KERNEL(unwritten_local) {
    __local int tile[128];
    size_t i = get_local_id(0);
    tile[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i] + zero * tile[i + 64 + zero];
}

KERNEL(past_the_end) {
    size_t i = get_local_id(0);
    out[i] = in[i] + zero * in[i + 1];  // past_the_end
}

KERNEL(past_the_end_in_builtin) {
    size_t i = get_local_id(0);
    out[i] = in[i] + zero * vload2(0, in + i).y;  // past_the_end_in_builtin
}

KERNEL(skipped_barrier) {
    size_t i = get_local_id(0);
    if (i < 16 + zero)
        barrier(CLK_LOCAL_MEM_FENCE);  // skipped_barrier
    out[i] = in[i];
}

KERNEL(early_return) {
    size_t i = get_local_id(0);
    out[i] = in[i];
    if (i >= 32 + zero)
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    spare[i] = 1;
}

KERNEL(two_barriers) {
    size_t i = get_local_id(0);
    if (i < 32 + zero) {
        out[i] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);  // two_barriers
        spare[i] = 1;
    } else {
        spare[i] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);  // two_barriers
        out[i] = in[i];
    }
}
