// Threads working together: in a warp through registers, in a block through shared memory.

constexpr unsigned WHOLE_WARP = 0xffffffff;

// The four shuffles, within sections of `width` lanes. WORD has 32 or 64 bits.
extern "C" __global__ void shuffle(const WORD *x, const int *sources, WORD *out, int distance,
                                   int width)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[4 * i] = __shfl_sync(WHOLE_WARP, x[i], sources[i], width);
    out[4 * i + 1] = __shfl_up_sync(WHOLE_WARP, x[i], distance, width);
    out[4 * i + 2] = __shfl_down_sync(WHOLE_WARP, x[i], distance, width);
    out[4 * i + 3] = __shfl_xor_sync(WHOLE_WARP, x[i], distance, width);
}

// Only the first n threads vote, so the last warp may do so under a partial mask.
extern "C" __global__ void vote(const int *wishes, unsigned *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned voters = __ballot_sync(WHOLE_WARP, i < n);
    if (i < n) {
        out[3 * i] = __ballot_sync(voters, wishes[i]);
        out[3 * i + 1] = __any_sync(voters, wishes[i]) != 0;
        out[3 * i + 2] = __all_sync(voters, wishes[i]) != 0;
    }
}

// Mirrors a row in dynamic shared memory, beside a static array. One block a row.
extern "C" __global__ void reverse_rows(const unsigned *x, unsigned *out, unsigned *marks,
                                        int columns)
{
    extern __shared__ unsigned row[];
    __shared__ unsigned fixed[GROUP];
    int me = threadIdx.x;
    int first = blockIdx.x * columns;

    fixed[me] = x[first] + me;
    for (int column = me; column < columns; column += GROUP)
        row[column] = x[first + column];
    __syncthreads();
    for (int column = me; column < columns; column += GROUP)
        out[first + column] = row[columns - 1 - column];
    marks[blockIdx.x * GROUP + me] = fixed[GROUP - 1 - me];
}
