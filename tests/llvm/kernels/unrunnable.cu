__device__ int elsewhere(int);
extern __device__ int table[4];
int on_the_host() { return 1; }
__host__ __device__ int either() { return on_the_host(); }
template <class T> __global__ void plain(T *out) { extern __shared__ T all[]; all[1] = 3; *out = all[1]; }
template __global__ void plain(float *);
__global__ void calls(int *out) { *out = elsewhere(1); }
__global__ void reads(int *out) { *out = table[1]; }
__global__ void launches(int *out) { plain<int><<<1,
                                                  1>>>(out); }
__global__ void __cluster_dims__(2, 1, 1) clustered(int *out) { *out = 1; }
__global__ void mistaken(int *out) { *out = either(); }
__global__ void frees(int *out) { free(out); }
template __global__ void plain(int *);
