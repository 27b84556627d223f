// Running sums within a block. It has a race on purpose.
extern "C" __global__ void scan(int *x)
{
    __shared__ int tile[32];
    int t = threadIdx.x;
    tile[t] = x[t];
    for (int step = 1; step < 32; step *= 2) {
        __syncthreads();
        int left = t >= step ? tile[t - step] : 0;
        tile[t] += left;
    }
    x[t] = tile[t];
}
