// As waiting.cl, for CUDA.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

#define KERNEL(name) __global__ void name(int *x, int *y, int bug)
#define T threadIdx.x
#define I (blockIdx.x * 64 + threadIdx.x)

KERNEL(volatile_flag) {
    __shared__ volatile int flag;
    __shared__ int value;
    if (T == 0) flag = 0;
    __syncthreads();
    if (T == 63) {
        value = 1;  // volatile_flag
        if (!bug) __threadfence_block();
        flag = 1;
    }
    while (!flag);
    y[I] = value;  // volatile_flag
}

// Each block keeps its own shared memory while it waits for the next one.
KERNEL(later_block) {
    __shared__ int tile[64];
    tile[T] = I;
    if (T == 0) {
        if (blockIdx.x < 3) while (!atomicAdd(x + blockIdx.x + 1, 0));
        x[8] += 1;  // later_block
        if (!bug) __threadfence();
        atomicExch(x + blockIdx.x, 1);
    }
    __syncthreads();
    y[I] = tile[T ^ 33] == (I ^ 33);
}

// The holder of the lock is slow, so that the others find it taken.
KERNEL(contended_lock) {
    while (atomicCAS(x, 0, 1));
    __threadfence();
    const int before = x[1];
    for (int i = 0; i < 40; ++i) atomicCAS(x + 2, atomicAdd(x + 2, 0), i);
    x[1] = before + 1;  // contended_lock
    if (!bug) __threadfence();
    atomicExch(x, 0);
    y[I] = 1;
}

KERNEL(producer_and_consumer) {
    __shared__ int tile[32];
    if (T >= 32) {
        if (!bug) tile[T - 32] = 1;
        asm volatile("bar.arrive 1, 64;");
        if (bug) tile[T - 32] = 1;  // producer_and_consumer
        y[I] = 1;
    } else {
        asm volatile("bar.sync 1, 64;");
        y[I] = tile[T];  // producer_and_consumer
    }
}

KERNEL(too_few_arrive) {
    if (T < 32) asm volatile("bar.sync 2, %0;" ::"r"(bug ? 64 : 32));  // too_few_arrive
    y[I] = 1;
}

KERNEL(copy_not_waited_for) {
    __shared__ int tile[2][64];
    for (int stage = 0; stage < 2; ++stage) {
        const unsigned to = __cvta_generic_to_shared(&tile[stage][T]);
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(x + I));
        asm volatile("cp.async.commit_group;");
    }
    asm volatile("cp.async.wait_group 1;");
    y[I] = tile[bug][T] + 1;  // copy_not_waited_for
}

KERNEL(sync_in_a_header) {
    cg::thread_block block = cg::this_thread_block();
    if (bug && T == 7) block.sync();  // sync_in_a_header
    cg::tiled_partition<32>(block).sync();  // sync_in_a_header
    y[I] = 1;
}

KERNEL(grid_sync) {
    cg::grid_group grid = cg::this_grid();
    __shared__ int own[64];
    own[T] = I;
    for (int round = 0; round < 3; ++round) {
        x[I] = own[T];  // grid_sync
        grid.sync();
        own[T] = x[(I + 64) % 256];  // grid_sync
        if (!bug || round == 0) grid.sync();
    }
    y[I] = own[T] == (I + 192) % 256;
}
