// What nvcc gives every source, where HIP's name for it is not CUDA's with `hip` for `cuda`.
#pragma once
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Programs test for these to learn that the runtime is declared.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define CUDART_CB

#define CUtexObject hipTextureObject_t
#define make_cudaExtent make_hipExtent
#define make_cudaPitchedPtr make_hipPitchedPtr
#define make_cudaPos make_hipPos
#define cudaDevAttrMultiProcessorCount hipDeviceAttributeMultiprocessorCount
#define cudaDeviceBlockingSync hipDeviceScheduleBlockingSync
#define cudaDeviceProp hipDeviceProp_t
#define cudaError hipError_t
#define cudaFuncCache hipFuncCache_t
#define cudaHostAlloc hipHostMalloc
#define cudaHostAllocDefault hipHostMallocDefault
#define cudaHostAllocMapped hipHostMallocMapped
#define cudaHostAllocPortable hipHostMallocPortable
#define cudaHostAllocWriteCombined hipHostMallocWriteCombined
#undef cudaMallocHost
#define cudaMallocHost hipHostMalloc
#undef cudaFreeHost
#define cudaFreeHost hipHostFree

// CUDA takes a kernel here, and HIP only its address.
#undef cudaFuncSetAttribute
template <class Kernel>
hipError_t cudaFuncSetAttribute(Kernel *kernel, hipFuncAttribute attribute, int value) {
    return hipFuncSetAttribute(reinterpret_cast<const void *>(kernel), attribute, value);
}
