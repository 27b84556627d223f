// test_divergence.py finds each barrier by the comment on its line.

__kernel void early_return(uint group) {
    if (get_group_id(0) == group && get_local_id(0) >= 5) return;
    barrier(CLK_LOCAL_MEM_FENCE);  // after the return
}

__kernel void two_branches(void) {
    if (get_local_id(1) == 0)
        barrier(CLK_LOCAL_MEM_FENCE);  // first branch
    else
        barrier(CLK_LOCAL_MEM_FENCE);  // second branch
}

void wait_for_all(void) {
    barrier(CLK_LOCAL_MEM_FENCE);  // in the helper
}

__kernel void uneven_loop(void) {
    for (size_t round = 0; round < 2 + (get_local_id(0) == 3); round++) wait_for_all();
}
