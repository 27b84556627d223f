// Each kernel is right as it stands, and has one fault with -DBUG. A comment marks the lines that
// the finding must name. All take two buffers of 256 ints, and run as 4 groups of 64.
#ifdef BUG
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif
#define KERNEL(name) kernel void name(global int *x, global int *y)
#define T get_local_id(0)
#define I get_global_id(0)

KERNEL(no_barrier) {
    local int tile[64];
    tile[T] = x[I];  // no_barrier
    EITHER(barrier(CLK_LOCAL_MEM_FENCE), );
    y[I] = tile[63 - T];  // no_barrier
}

KERNEL(wrong_fence_flag) {
    local int tile[64];
    tile[T] = x[I];  // wrong_fence_flag
    barrier(EITHER(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
    y[I] = tile[63 - T];  // wrong_fence_flag
}

KERNEL(global_needs_its_flag) {
    x[I] = T;  // global_needs_its_flag
    barrier(EITHER(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE));
    y[I] = x[I ^ 1];  // global_needs_its_flag
}

KERNEL(first_reader_writes) {
    y[I] = x[I - T];  // first_reader_writes
    barrier(EITHER(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE));
    if (T == 0) x[I] = -1;  // first_reader_writes
}

KERNEL(write_after_read) {
    local int tile[64];
    tile[T] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = tile[T ? T - 1 : 0];  // write_after_read
    EITHER(barrier(CLK_LOCAL_MEM_FENCE), );
    tile[T] = left + 1;  // write_after_read
    y[I] = left;
}

KERNEL(between_groups) {
    x[I] = 1;  // between_groups
    barrier(CLK_GLOBAL_MEM_FENCE);
    y[I] = x[I ^ EITHER(63, 64)];  // between_groups
}

KERNEL(adding_zero) {
    volatile global int *total = x;
    EITHER(atomic_add(total, 0), *total += 0 * T + (x[1] < 0));  // adding_zero
    EITHER(, *total += 1);
}

KERNEL(same_value) {
    local int flag;
    flag = EITHER(7, T);  // same_value
    x[0] = 1;
    y[I] = flag;
}

KERNEL(neighbouring_bytes) {
    ((global uchar *)y)[EITHER(I, I / 2)] = T;  // neighbouring_bytes
}

KERNEL(byte_of_a_word) {
    x[I] = T;  // byte_of_a_word
    y[I] = ((global uchar *)x)[4 * I + EITHER(3, 4) * (I < 255)];  // byte_of_a_word
}

KERNEL(counter_not_yet_zero) {
    local int count;
    if (T == 0) count = 0;  // counter_not_yet_zero
    EITHER(barrier(CLK_LOCAL_MEM_FENCE), );
    y[I] = atomic_inc(&count);  // counter_not_yet_zero
}

KERNEL(sum_read_early) {
    atomic_add(x + I - T, 1);  // sum_read_early
    EITHER(barrier(CLK_GLOBAL_MEM_FENCE), );
    if (T == 63) y[I] = x[I - T];  // sum_read_early
}

KERNEL(last_group_sums) {
    if (T) return;
    y[get_group_id(0)] = 5;  // last_group_sums
    EITHER(mem_fence(CLK_GLOBAL_MEM_FENCE), );
    if (atomic_inc(x) != 3) return;
    x[1] = y[0] + y[1] + y[2] + y[3];  // last_group_sums
    x[0] = 0;
}

KERNEL(read_past_the_end) {
    y[I] = x[I + EITHER(0, 1)] * (I < 255);  // read_past_the_end
}

KERNEL(write_far_away) {
    y[I + EITHER(0, 1000000000)] = 1;  // write_far_away
}

__attribute__((noinline)) int fetch(local int *from, int index) {
    return from[index];  // into_the_next_array
}

KERNEL(into_the_next_array) {
    local int first[64], second[64];
    first[T] = second[T] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = fetch(first, T + EITHER(0, 1)) + fetch(second, T);
}

KERNEL(vector_past_the_end) {
    if (I == 0) vstore4((int4)(1), EITHER(63, 64), y);  // vector_past_the_end
}

KERNEL(unwritten_local) {
    local int tile[64];
    if (T < EITHER(64, 63)) tile[T] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = tile[63 - T];  // unwritten_local
}

KERNEL(left_by_another_group) {
    local int kept;
    if (T == 0 && EITHER(1, I == 0)) kept = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = kept;  // left_by_another_group
}

KERNEL(unwritten_output) {
    y[I] EITHER(=, +=) x[I];  // unwritten_output
}

typedef struct {
    char tag;
    long value;
    short small;
} Padded;

KERNEL(padding) {
    local Padded made[64];
    made[T].tag = 1;
    EITHER(made[T].value = 2, );
    made[T].small = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (I < 8) ((global Padded *)y)[I] = made[T + 1];  // padding
}

KERNEL(misaligned_vector) {
    if (I < 60) y[I] = (*(global int4 *)(x + 4 * I + EITHER(4, 1))).x;  // misaligned_vector
}

KERNEL(misaligned_scalar) {
    if (I < 255) y[I] = *(global int *)((global char *)x + 4 * I + EITHER(4, 2));  // misaligned_scalar
}

void wait(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(two_routes) {
    if (EITHER(I, T) < EITHER(64, 8))
        wait();  // two_routes
    else
        wait();  // two_routes
    y[I] = 0;
}

KERNEL(padded_row) {
    local float tile[64][EITHER(8, 5)];
    *(local float4 *)tile[get_local_id(0)] = (float4)(x[0]);  // padded_row
}
