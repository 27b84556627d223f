// The work-item functions and the barrier that came with OpenCL C 2.0.
__kernel void ask(__global ulong *out)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out += 5 * (x + get_global_size(0) * (y + get_global_size(1) * z));
    out[0] = get_global_linear_id();
    out[1] = get_local_linear_id();
    for (uint d = 0; d < 3; d++)
        out[2 + d] = get_enqueued_local_size(d);
}

// Each work-item mixes in the value of the one opposite in its group: twice through local memory,
// then twice through global memory, without a scope and with one.
// The value stays in memory: private ones that cross barriers are the `language` suite's matter.
#define EXCHANGE(slots, ...)                     \
    slots[me] = *value;                          \
    work_group_barrier(__VA_ARGS__);             \
    *value = 2 * *value + slots[GROUP - 1 - me]; \
    work_group_barrier(__VA_ARGS__);

__kernel void exchange(volatile __global uint *values, __global uint *mail)
{
    __local uint near[GROUP];
    __global uint *far = mail + get_group_id(0) * GROUP;
    volatile __global uint *value = values + get_global_id(0);
    uint me = get_local_id(0);
    EXCHANGE(near, CLK_LOCAL_MEM_FENCE)
    EXCHANGE(near, CLK_LOCAL_MEM_FENCE, memory_scope_work_group)
    EXCHANGE(far, CLK_GLOBAL_MEM_FENCE)
    EXCHANGE(far, CLK_GLOBAL_MEM_FENCE, memory_scope_work_group)
}
