// HIP's runtime for host code, which is read and never run. headers.py makes each other `hipName`
// a macro for CUDA's `cudaName`.
#pragma once

#define hipDeviceProp_t cudaDeviceProp_with_gcnArchName
struct hipDeviceProp_t : cudaDeviceProp {
    char gcnArchName[256];
    int clockRate, memoryClockRate, computeMode;
};
#define hipDeviceAttribute_t cudaDeviceAttr
#define hipDeviceAttributeMaxSharedMemoryPerBlock cudaDevAttrMaxSharedMemoryPerBlock
#define hipDeviceAttributeMaxThreadsPerBlock cudaDevAttrMaxThreadsPerBlock
#define hipDeviceAttributeMultiprocessorCount cudaDevAttrMultiProcessorCount
#define hipDeviceAttributeWarpSize cudaDevAttrWarpSize
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipFuncCache_t cudaFuncCache
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaMallocHost
#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocMapped cudaHostAllocMapped
#define hipHostMallocPortable cudaHostAllocPortable
#define HIP_SYMBOL(name) name

#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
    kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)
