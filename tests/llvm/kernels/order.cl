// Right only if the item before has had its turn.
__kernel void missing_barrier(__global int *out) {
    __local int tile[64];
    size_t i = get_local_id(0);
    tile[i] = i;
    out[i] = tile[i ? i - 1 : 0];
}

// Each item draws a ticket, waits for its group, and draws another.
__kernel void tickets(__global int *counter, __global int *drawn) {
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
               get_global_id(0);
    drawn[2 * i] = atomic_inc(counter);
    barrier(CLK_GLOBAL_MEM_FENCE);
    drawn[2 * i + 1] = atomic_inc(counter);
}

__kernel void early_return(void) {
    if (get_local_id(0) >= 5) return;
    barrier(CLK_LOCAL_MEM_FENCE);
}
