// For test_architectures.py. Each kernel runs as one block of 128 threads.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

__device__ int sum_of_wavefront(int x) {
    for (int step = warpSize / 2; step; step /= 2) x += __shfl_xor(x, step);
    return x;
}

__global__ void lanes(int *out) { out[hipThreadIdx_x] = __lane_id(); }

__global__ void votes_in_each_arm(int *out) {
    const int t = threadIdx.x;
    if (t % 4) out[t] = __popcll(__ballot(1)); else out[t] = -__popcll(__activemask());
}

// The helper stands on an earlier line than the branch that its callers must first leave.
__global__ void joins_after_a_branch(int *out) {
    int x = 0;
    if (__lane_id() < 3) x = __shfl(5, 1);
    out[threadIdx.x] = sum_of_wavefront(x);
}

__global__ void joins_in_each_round(int *out) {
    int round = 0, total = 0;
    while (round < 4) {
        total += __popcll(__ballot(1));
        if (round++ == __lane_id() % 4) continue;
        total += __any(__lane_id() == 1000);
    }
    out[threadIdx.x] = total;
}

__global__ void leaves_a_loop_early(int *out) {
    int last = 0;
    for (int round = 0; round <= __lane_id(); ++round) last = __popcll(__ballot(1));
    out[threadIdx.x] = last + 100 * __popcll(__ballot(1));
}

__global__ void volatile_sum(int *out) {
    __shared__ int tile[256];
    const int t = threadIdx.x, first = t - __lane_id();
    volatile int *own = tile + first;
    own[__lane_id()] = 1;
    for (int step = warpSize / 2; step; step /= 2)
        if (__lane_id() < step) own[__lane_id()] += own[__lane_id() + step];
    out[t] = own[0];
}

__global__ void fenced_exchange(int *out) {
    __shared__ int tile[128];
    tile[threadIdx.x] = threadIdx.x;
    __threadfence_block();
    out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void shuffles_far(int *out) {
    out[threadIdx.x] = __shfl_down(threadIdx.x, 32) + __shfl_up_sync(~0ull, 0, 1);
}

__global__ void hips_own(int *out) {
    __shared__ float most, sum;
    if (!threadIdx.x) most = sum = 0;
    __syncthreads();
    float2 v = 2 * make_float2(threadIdx.x, 1) - float2(1.f);
    atomicMax(&most, v.x);
    unsafeAtomicAdd(&sum, __half2float(__shfl(__float2half(v.y), 0)));
    __syncthreads();
    out[threadIdx.x] = most + sum;
}

__global__ void assumes_64_lanes(int *out) {
    __shared__ volatile int tile[128];
    tile[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = tile[threadIdx.x ^ 32];
}
