// What work-items do together.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// Each cell starts at 100, and each work-item brings one value.
#define APPLY(prefix, cells, x)                                           \
    prefix##add(cells, x), prefix##sub(cells + 1, x);                     \
    prefix##inc(cells + 2), prefix##dec(cells + 3);                       \
    prefix##min(cells + 4, x), prefix##max(cells + 5, x);                 \
    prefix##and(cells + 6, x | 32), prefix##or(cells + 7, x);             \
    prefix##xor(cells + 8, x);                                            \
    swapped[i] = prefix##xchg(cells + 9, x);                              \
    won[i] = prefix##cmpxchg(cells + 10, 100, x) == 100;

#define ATOMICS(T, prefix)                                                                   \
    __kernel void atomics_##T(__global T *cells, __global const T *values,                   \
                              __global T *swapped, __global int *won) {                      \
        const size_t i = get_global_id(0);                                                   \
        APPLY(prefix, cells, values[i])                                                      \
    }
ATOMICS(int, atomic_)
ATOMICS(uint, atom_)
ATOMICS(long, atom_)
ATOMICS(ulong, atom_)

// Reverses each group's part through local memory, and counts its positive values.
__kernel __attribute__((reqd_work_group_size(2 * 4, 1, 1)))
void reverse(__global float *data, __global int *positive, __local float *tile) {
    __local int count;
    __local float last;
    const size_t size = get_local_size(0), i = get_local_id(0);
    if (i == 0) count = 0, last = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(tile, data + get_group_id(0) * size, size, 0);
    wait_group_events(1, &copied);
    if (tile[i] > 0) atomic_inc(&count);
    if (i == 0) atomic_xchg(&last, tile[size - 1]);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    data[get_global_id(0)] = i ? tile[size - 1 - i] : last;
    if (i == 0) positive[get_group_id(0)] = count;
}

__kernel void print(__global int *status) {
    *status = printf("%d %lu %.2f %s %c\n", -1, ULONG_MAX, 0.5f, "text", 'c');
}
