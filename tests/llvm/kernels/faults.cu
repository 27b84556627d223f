// For test_cuda_faults.py, which names these lines.
__global__ void absent_lanes(int *out) {
    if (threadIdx.x < 16) *out = __shfl_down_sync(0xffffffff, 1, 1);
    __syncthreads();
}
__global__ void unequal_masks(int *out) { __syncwarp(threadIdx.x ? 0xffffffff : 3); }
__global__ void outside_mask(int *out) { *out = __any_sync(0xfffffffe, 1); }
__global__ void odd_width(int *out) { *out = __shfl_sync(0xffffffff, 1, 0, 3); }
__global__ void two_barriers(int *out) {
    if (threadIdx.x < 40) __syncthreads();
    else __syncthreads();
}
__global__ void asserts(int *out) { assert(threadIdx.x != 33); }
__global__ void traps(int *out) { __trap(); }
__global__ void overruns(int *out) {
    extern __shared__ int values[];
    values[threadIdx.x] = 1;
}
__global__ void undefined_values(int *out) {
    __shared__ int fixed;
    extern __shared__ int dynamic[];
    out[3 * blockIdx.x] = fixed, out[3 * blockIdx.x + 1] = dynamic[0];
    out[3 * blockIdx.x + 2] = __shfl_down_sync(0xffffffff, 7, 1);
    fixed = dynamic[0] = 7;
}
__global__ void shifts(int *out) { *out = 1u << threadIdx.x; }
__global__ void races(int *out) {
    __shared__ int first;
    if (threadIdx.x == 0) first = 7;
    out[threadIdx.x] = first;
}
