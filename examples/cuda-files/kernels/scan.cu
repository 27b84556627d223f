// An inclusive prefix sum: scan each block, scan the blocks' totals, and add those back.

// Needs an int of dynamic shared memory for each thread.
__global__ void scan_blocks(const int *x, int *out, int *totals, int n) {
    extern __shared__ int sums[];
    const int own = threadIdx.x, i = blockIdx.x * blockDim.x + own;

    sums[own] = i < n ? x[i] : 0;
    for (int step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        const int before = own >= step ? sums[own - step] : 0;
        __syncthreads();
        sums[own] += before;
    }
    if (i < n) out[i] = sums[own];
    if (own == blockDim.x - 1) totals[blockIdx.x] = sums[own];
}

__global__ void add_offsets(int *out, const int *scanned_totals, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x > 0 && i < n) out[i] += scanned_totals[blockIdx.x - 1];
}
