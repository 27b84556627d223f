// Work-items that wait for each other. Each kernel runs as 4 groups of 64, on zeros in x and y.
// With `bug`, it has a fault, on the lines that end with its name.
#define KERNEL(name) kernel void name(global int *x, global int *y, int bug)
#define T get_local_id(0)
#define I get_global_id(0)
#define G get_group_id(0)
#define FLAG(n) ((global atomic_int *)x + (n))
#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release

KERNEL(sub_group_barrier_orders) {
    local int tile[64];
    tile[T] = 1;  // sub_group_barrier_orders
    sub_group_barrier(bug ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    y[I] = tile[T ^ 1];  // sub_group_barrier_orders
}

KERNEL(other_sub_group) {
    local int tile[64];
    tile[T] = 1;  // other_sub_group
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = tile[T ^ (bug ? 32 : 16)];  // other_sub_group
}

__attribute__((intel_reqd_sub_group_size(16))) KERNEL(narrow_sub_group) {
    local int tile[64];
    tile[T] = sub_group_reduce_add(1) == 16;  // narrow_sub_group
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = tile[T ^ (bug ? 16 : 8)];  // narrow_sub_group
}

KERNEL(collectives_publish_nothing) {
    local int tile[64];
    tile[T] = 1;  // collectives_publish_nothing
    int one = work_group_reduce_max(sub_group_shuffle(sub_group_reduce_max(1), 0));
    if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
    y[I] = one * tile[T ^ 1];  // collectives_publish_nothing
}

KERNEL(some_leave) {
    if (bug && T == 5) return;
    y[I] = sub_group_reduce_min(1);  // some_leave
}

KERNEL(two_calls) {
    if (T & (bug ? 1 : 32))
        y[I] = sub_group_reduce_add(1) - 31;  // two_calls
    else
        y[I] = sub_group_reduce_add(2) - 63;  // two_calls
}

KERNEL(barrier_after_a_sub_group) {
    y[I] = sub_group_any(1);
    if (!bug || T < 32) barrier(CLK_LOCAL_MEM_FENCE);  // barrier_after_a_sub_group
}

// The last work-item of the launch gives a value to the others, which wait for it.
#define HANDS_OVER(name, publish, wait)                                \
    KERNEL(name) {                                                     \
        if (I == 255) { x[1] = 1; publish; }                           \
        wait;                                                          \
        y[I] = x[1];                                                   \
    }
#define SET(...) atomic_store_explicit(FLAG(0), 1, __VA_ARGS__)
#define SPIN(...) while (!atomic_load_explicit(FLAG(0), __VA_ARGS__))
#define FENCE(flags, order) atomic_work_item_fence(flags, order, memory_scope_device)

HANDS_OVER(no_release, SET(bug ? RELAXED : RELEASE), SPIN(ACQUIRE))
HANDS_OVER(no_acquire, SET(RELEASE), SPIN(bug ? RELAXED : ACQUIRE))
HANDS_OVER(narrow_flag, SET(RELEASE, bug ? memory_scope_work_group : memory_scope_device),
           SPIN(ACQUIRE))
HANDS_OVER(no_acquire_fence, FENCE(CLK_GLOBAL_MEM_FENCE, RELEASE); SET(RELAXED),
           SPIN(RELAXED); FENCE(CLK_GLOBAL_MEM_FENCE, bug ? RELEASE : ACQUIRE))
HANDS_OVER(fence_of_another_space,
           FENCE(bug ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE, RELEASE); SET(RELAXED),
           SPIN(ACQUIRE))

KERNEL(passed_on_by_its_group) {
    if (I == 255) {
        x[2] = 1;  // passed_on_by_its_group
        atomic_store_explicit(FLAG(1), 1, RELEASE, memory_scope_work_group);
    } else if (I == 192) {
        while (!atomic_load_explicit(FLAG(1), ACQUIRE, memory_scope_work_group));
        SET(bug ? RELAXED : RELEASE);
    }
    SPIN(ACQUIRE);
    y[I] = x[2];  // passed_on_by_its_group
}

// A work-item that skips a round must not meet the others in theirs.
KERNEL(rounds_stay_apart) {
    int right = 1;
    for (uint round = 0; round < 4 + bug; ++round)
        if (T % 4 == round) right &= sub_group_ballot(1).x == 0x11111111u << round;
    y[I] = right && sub_group_non_uniform_reduce_add(1) == 32;
}

KERNEL(sub_group_size) { y[I] = get_sub_group_size() * 1000 + sub_group_reduce_add(1); }
