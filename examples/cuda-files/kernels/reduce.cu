// Adds x[0..n) to *total. A block is a whole number of warps.

template <class T> __device__ T warp_sum(T value) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    return value;
}

template <class T> __global__ void sum(const T *__restrict__ x, T *total, int n) {
    __shared__ T of_warp[32];
    const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;

    T value = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        value += x[i];
    value = warp_sum(value);
    if (lane == 0) of_warp[warp] = value;
    __syncthreads();

    if (warp > 0) return;
    value = warp_sum(lane < blockDim.x / warpSize ? of_warp[lane] : T(0));
    if (lane == 0) atomicAdd(total, value);
}

template __global__ void sum<int>(const int *, int *, int);
template __global__ void sum<float>(const float *, float *, int);
