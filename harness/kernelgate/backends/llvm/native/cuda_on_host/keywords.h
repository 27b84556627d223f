// CUDA's keywords, as attributes of clang's CUDA mode.
#pragma once

#undef __global__
#undef __device__
#undef __host__
#undef __shared__
#undef __constant__
#undef __managed__
#undef __grid_constant__
#undef __forceinline__
#undef __noinline__
#undef __launch_bounds__
#undef __align__
#undef __cluster_dims__
#undef __maxnreg__
#undef __inline_hint__
#undef __nv_pure__

// The section tells kernels from other functions, in every version of clang.
#define __global__ __attribute__((global, section("kg_global"), used, noinline))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#ifdef KG_HOST_PASS
// nvcc/host.py reads it.
#define __managed__ __device__ __attribute__((section("kg_managed")))
#else
#define __managed__ __device__
#endif
#define __grid_constant__
#define __forceinline__ inline
#define __maxnreg__(count)
#define __inline_hint__
#define __nv_pure__
// demands.py reads these two.
#define __cluster_dims__(...) __attribute__((annotate("kg_cluster_dims", kg::cuda::product(__VA_ARGS__))))
#define __launch_bounds__(...) __attribute__((annotate("kg_launch_bounds", kg::cuda::first(__VA_ARGS__))))
#define __align__(bytes) __attribute__((aligned(bytes)))
// To the optimiser, these would promise that no other thread writes during a barrier.
#define __restrict
#define __restrict__

#define KG_DEVICE __device__

namespace kg::cuda {
constexpr int product(int x = 1, int y = 1, int z = 1) { return x * y * z; }
constexpr int first(int threads, int = 0, int = 0) { return threads; }
}  // namespace kg::cuda
