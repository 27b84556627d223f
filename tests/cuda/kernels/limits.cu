// Each kernel has the last thread of the last block write 1, so that a launch leaves a mark.

__device__ bool is_last() {
    return threadIdx.x == blockDim.x - 1 && threadIdx.y == blockDim.y - 1 &&
           threadIdx.z == blockDim.z - 1 && blockIdx.x == gridDim.x - 1 &&
           blockIdx.y == gridDim.y - 1 && blockIdx.z == gridDim.z - 1;
}

__global__ void plain(int *out) {
    if (is_last()) *out = 1;
}

__global__ void __launch_bounds__(100) bounded(int *out) {
    if (is_last()) *out = 1;
}

__global__ void dynamic(int *out) {
    extern __shared__ int tile[];
    volatile int *cell = tile;
    *cell = 1;
    *out = *cell;
}

__global__ void mixed(int *out) {
    __shared__ int own[STATIC_BYTES / 4];
    extern __shared__ int tile[];
    volatile int *first = own + threadIdx.x, *second = tile;
    *first = 1;
    *second = *first;
    *out = *second;
}
