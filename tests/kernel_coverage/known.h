#if defined(__CUDACC__) || defined(__HIPCC__)
#define KERNEL extern "C" __global__
#define DEVICE __device__
#define GLOBAL
#define LOCAL __shared__
#define ID threadIdx.x
#define BARRIER __syncthreads()
#else
#define KERNEL kernel
#define DEVICE
#define GLOBAL global
#define LOCAL local
#define ID get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

static DEVICE int clipped(int v, int i) {
    if (i > 4) {   // = 3 1/2
        return 0;  // = 1
    }
    int half_of = v / 2;  // = 2
    return half_of;       // = 2
}
