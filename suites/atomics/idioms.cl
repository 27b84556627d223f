// What frameworks build from atomic functions.

// Every work-item draws from the same counter, again and again: the most contention there can be.
__kernel void draw_tickets(__global int *counter, __global int *tickets, int n, int rounds)
{
    int i = get_global_id(0);
    if (i < n) {
        for (int turn = 0; turn < rounds; turn++)
            tickets[turn * n + i] = atomic_inc(counter);
    }
}

// Float addition as a compare-and-swap loop. It starts from a guess, since a plain read would race.
__kernel void add_floats(__global const float *x, __global uint *sums, int bins, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        uint guess;
        uint seen = 0;
        do {
            guess = seen;
            seen = atomic_cmpxchg(&sums[i % bins], guess, as_uint(as_float(guess) + x[i]));
        } while (seen != guess);
    }
}

// Exchange is the one function that takes a float. Each value passes through its group's cell;
// what is left there passes through the global one.
__kernel void exchange_floats(__global const float *x, __global float *cell, __global float *old,
                              int n)
{
    __local float group_cell;
    int i = get_global_id(0);
    bool leader = get_local_id(0) == 0;

    if (leader)
        group_cell = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!leader && i < n)
        old[i] = atomic_xchg(&group_cell, x[i]);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (leader)
        old[i] = atomic_xchg(cell, group_cell);
}
