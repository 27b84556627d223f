// Comes before each of NVIDIA's headers of narrow floats. From 12.3 on, NVRTC has their definitions
// built in and they leave them out, so they are read as by 12.2. NVRTC also has what follows.
#include <nv/target>

#ifndef __DEVICE_TYPES_H__
#define __DEVICE_TYPES_H__
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
#endif

#ifndef KG_HAS_MOVE
#define KG_HAS_MOVE
namespace std {
template <class T> __device__ constexpr T &&move(T &&x) { return static_cast<T &&>(x); }
template <class T> __device__ constexpr T &&move(T &x) { return static_cast<T &&>(x); }
}  // namespace std
#endif

#pragma push_macro("__CUDACC_VER_MINOR__")
#undef __CUDACC_VER_MINOR__
#define __CUDACC_VER_MINOR__ 2
