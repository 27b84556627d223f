// What the target's `arch` has. gpu.py defines KG_SM or KG_AMD, and KG_WARP_SIZE and KG_LOCKSTEP.
#pragma once

#ifndef KG_WARP_SIZE
#define KG_WARP_SIZE 32
#endif

// With no `arch`: the first architecture that has all that llvm has.
#if !defined(KG_SM) && !defined(KG_AMD)
#ifndef KG_HOST_PASS
#define __CUDA_ARCH__ 800
#endif
#define __CUDA_ARCH_LIST__ 800
#endif

// Whether the target has what NVIDIA's GPUs have from `sm` on. One with no `arch` has all of it.
#if defined(KG_AMD)
#define KG_NVIDIA_SINCE(sm) 0
#elif defined(KG_SM)
#define KG_NVIDIA_SINCE(sm) (KG_SM >= sm)
#else
#define KG_NVIDIA_SINCE(sm) 1
#endif

// The same, for what HIP has too.
#ifdef KG_AMD
#define KG_SINCE(sm) 1
#else
#define KG_SINCE(sm) KG_NVIDIA_SINCE(sm)
#endif
