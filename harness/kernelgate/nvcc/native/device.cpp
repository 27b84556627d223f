// The one device: its properties by architecture, its limits and its settings.
#include <climits>
#include <cstdio>
#include <cstring>

#include "modules.hpp"

namespace kg {
namespace {

// Programs size their work by this, and one core does all of it.
constexpr int MULTIPROCESSORS = 4;
constexpr size_t KIB = 1024;
constexpr char BUS_ID[] = "0000:01:00.0";

struct Settings {
    unsigned flags = cudaDeviceMapHost;
    cudaFuncCache cache = cudaFuncCachePreferNone;
    cudaSharedMemConfig banks = cudaSharedMemBankSizeFourByte;
    // By `cudaLimit`.
    size_t limits[7] = {KIB, KIB * KIB, 8 * KIB * KIB, 2, 2048, 64, 0};
} settings;

template <size_t N> void set(int (&values)[N], const int (&to)[N]) { memcpy(values, to, sizeof to); }

// The figures are those of the programming guide's table of technical specifications.
cudaDeviceProp describe() {
    const int sm = 10 * target.major + target.minor;
    const bool small = (sm >= 86 && sm <= 89) || sm >= 110;
    cudaDeviceProp it = {};
    snprintf(it.name, sizeof it.name, "Kernelgate llvm as sm_%d", sm);
    memcpy(it.uuid.bytes, "kernelgate  llvm", sizeof it.uuid.bytes);
    it.major = target.major;
    it.minor = target.minor;
    it.pciBusID = 1;
    it.multiProcessorCount = MULTIPROCESSORS;
    it.warpSize = 32;
    it.maxThreadsPerBlock = target.most_threads;
    set(it.maxThreadsDim, {1024, 1024, 64});
    set(it.maxGridSize, {INT_MAX, 65535, 65535});
    it.maxThreadsPerMultiProcessor = sm == 75 ? 1024 : small ? 1536 : 2048;
    it.maxBlocksPerMultiProcessor = sm == 75 || (small && sm < 89) ? 16 : small ? 24 : 32;
    it.regsPerBlock = it.regsPerMultiprocessor = 64 * KIB;

    it.totalGlobalMem = total_memory();
    it.totalConstMem = 64 * KIB;
    it.sharedMemPerBlock = std::min(48 * KIB, target.most_shared_memory);
    it.sharedMemPerBlockOptin = target.most_shared_memory;
    it.reservedSharedMemPerBlock = sm >= 80 ? KIB : 0;
    it.sharedMemPerMultiprocessor = sm >= 70 ? target.most_shared_memory + it.reservedSharedMemPerBlock
                                             : (sm == 52 || sm == 61 ? 96 : 64) * KIB;
    it.memPitch = INT_MAX;
    it.memoryBusWidth = 64;
    it.l2CacheSize = KIB * KIB;
    if (sm >= 80) {
        it.persistingL2CacheMaxSize = it.l2CacheSize / 4 * 3;
        it.accessPolicyMaxWindowSize = 128 * KIB * KIB;
    }

    it.textureAlignment = it.surfaceAlignment = 512;
    it.texturePitchAlignment = 32;
    it.maxTexture1D = 131072;
    it.maxSurface1D = it.maxTextureCubemap = it.maxSurfaceCubemap = 32768;
    set(it.maxTexture2D, {131072, 65536});
    set(it.maxSurface2D, {131072, 65536});
    set(it.maxTexture2DLinear, {131072, 65000, 2097120});
    set(it.maxTexture3D, {16384, 16384, 16384});
    set(it.maxSurface3D, {16384, 16384, 16384});
    set(it.maxTexture1DLayered, {32768, 2048});
    set(it.maxSurface1DLayered, {32768, 2048});
    set(it.maxTexture2DLayered, {32768, 32768, 2048});
    set(it.maxSurface2DLayered, {32768, 32768, 2048});

    it.canMapHostMemory = it.unifiedAddressing = it.managedMemory = it.concurrentManagedAccess = 1;
    it.hostRegisterSupported = it.canUseHostPointerForRegisteredMem = it.memoryPoolsSupported = 1;
    it.concurrentKernels = it.asyncEngineCount = it.streamPrioritiesSupported = 1;
    it.globalL1CacheSupported = it.localL1CacheSupported = it.cooperativeLaunch = 1;
    return it;
}

// False for one that is no attribute.
bool find_attribute(cudaDeviceAttr attribute, int &value) {
    const cudaDeviceProp &it = properties();
    switch (attribute) {
#define KG_IS(name, what) \
    case cudaDevAttr##name: value = (what); return true;
        KG_IS(ComputeCapabilityMajor, it.major)
        KG_IS(ComputeCapabilityMinor, it.minor)
        KG_IS(PciBusId, it.pciBusID)
        KG_IS(MultiProcessorCount, it.multiProcessorCount)
        KG_IS(WarpSize, it.warpSize)
        KG_IS(MaxThreadsPerBlock, it.maxThreadsPerBlock)
        KG_IS(MaxBlockDimX, it.maxThreadsDim[0])
        KG_IS(MaxBlockDimY, it.maxThreadsDim[1])
        KG_IS(MaxBlockDimZ, it.maxThreadsDim[2])
        KG_IS(MaxGridDimX, it.maxGridSize[0])
        KG_IS(MaxGridDimY, it.maxGridSize[1])
        KG_IS(MaxGridDimZ, it.maxGridSize[2])
        KG_IS(MaxThreadsPerMultiProcessor, it.maxThreadsPerMultiProcessor)
        KG_IS(MaxBlocksPerMultiprocessor, it.maxBlocksPerMultiProcessor)
        KG_IS(MaxRegistersPerBlock, it.regsPerBlock)
        KG_IS(MaxRegistersPerMultiprocessor, it.regsPerMultiprocessor)
        KG_IS(TotalConstantMemory, it.totalConstMem)
        KG_IS(MaxSharedMemoryPerBlock, it.sharedMemPerBlock)
        KG_IS(MaxSharedMemoryPerBlockOptin, it.sharedMemPerBlockOptin)
        KG_IS(ReservedSharedMemoryPerBlock, it.reservedSharedMemPerBlock)
        KG_IS(MaxSharedMemoryPerMultiprocessor, it.sharedMemPerMultiprocessor)
        KG_IS(MaxPitch, it.memPitch)
        KG_IS(GlobalMemoryBusWidth, it.memoryBusWidth)
        KG_IS(L2CacheSize, it.l2CacheSize)
        KG_IS(MaxPersistingL2CacheSize, it.persistingL2CacheMaxSize)
        KG_IS(MaxAccessPolicyWindowSize, it.accessPolicyMaxWindowSize)
        KG_IS(MemSyncDomainCount, it.major >= 9 ? 4 : 1)
        KG_IS(ClockRate, 1'000'000)
        KG_IS(MemoryClockRate, 1'000'000)
        KG_IS(SingleToDoublePrecisionPerfRatio, 2)
        KG_IS(TextureAlignment, it.textureAlignment)
        KG_IS(TexturePitchAlignment, it.texturePitchAlignment)
        KG_IS(SurfaceAlignment, it.surfaceAlignment)
        KG_IS(MaxTexture1DWidth, it.maxTexture1D)
        KG_IS(MaxTexture1DLinearWidth, 1 << 28)
        KG_IS(MaxTexture2DWidth, it.maxTexture2D[0])
        KG_IS(MaxTexture2DHeight, it.maxTexture2D[1])
        KG_IS(MaxTexture2DLinearWidth, it.maxTexture2DLinear[0])
        KG_IS(MaxTexture2DLinearHeight, it.maxTexture2DLinear[1])
        KG_IS(MaxTexture2DLinearPitch, it.maxTexture2DLinear[2])
        KG_IS(MaxTexture3DWidth, it.maxTexture3D[0])
        KG_IS(MaxTexture3DHeight, it.maxTexture3D[1])
        KG_IS(MaxTexture3DDepth, it.maxTexture3D[2])
        KG_IS(MaxSurface1DWidth, it.maxSurface1D)
        KG_IS(MaxSurface2DWidth, it.maxSurface2D[0])
        KG_IS(MaxSurface2DHeight, it.maxSurface2D[1])
        KG_IS(CanMapHostMemory, it.canMapHostMemory)
        KG_IS(UnifiedAddressing, it.unifiedAddressing)
        KG_IS(ManagedMemory, it.managedMemory)
        KG_IS(ConcurrentManagedAccess, it.concurrentManagedAccess)
        KG_IS(HostRegisterSupported, it.hostRegisterSupported)
        KG_IS(CanUseHostPointerForRegisteredMem, it.canUseHostPointerForRegisteredMem)
        KG_IS(MemoryPoolsSupported, it.memoryPoolsSupported)
        KG_IS(ConcurrentKernels, it.concurrentKernels)
        KG_IS(GpuOverlap, it.asyncEngineCount)
        KG_IS(AsyncEngineCount, it.asyncEngineCount)
        KG_IS(StreamPrioritiesSupported, it.streamPrioritiesSupported)
        KG_IS(GlobalL1CacheSupported, it.globalL1CacheSupported)
        KG_IS(LocalL1CacheSupported, it.localL1CacheSupported)
        KG_IS(CooperativeLaunch, it.cooperativeLaunch)
#undef KG_IS
    default: value = 0;  // It is a feature that this device lacks.
    }
    return attribute > 0 && attribute < cudaDevAttrMax;
}

cudaError_t check_device(int device) {
    if (!device) return cudaSuccess;
    const std::string why = format("it names device %d, and there is only device 0", device);
    return fail(cudaErrorInvalidDevice, host_finding("failed call", why));
}

template <class T> cudaError_t give(T *result, const T &value, int device = 0) {
    const Lock lock;
    if (!result) return fail(cudaErrorInvalidValue);
    KG_TRY(check_device(device));
    *result = value;
    return cudaSuccess;
}

template <class T> cudaError_t keep(T &setting, T value, bool is_valid) {
    KG_ENTER;
    if (!is_valid) return fail(cudaErrorInvalidValue);
    setting = value;
    return cudaSuccess;
}

}  // namespace

const cudaDeviceProp &properties() {
    static const cudaDeviceProp it = describe();
    return it;
}

}  // namespace kg

using namespace kg;

cudaError_t cudaGetDeviceCount(int *count) { return give(count, 1); }
cudaError_t cudaGetDevice(int *device) { return give(device, 0); }
cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *) { return give(device, 0); }
cudaError_t cudaDriverGetVersion(int *version) { return give(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int *version) { return give(version, CUDART_VERSION); }

cudaError_t cudaSetDevice(int device) {
    const Lock lock;
    return check_device(device);
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *result, int device) {
    return give(result, properties(), device);
}

cudaError_t cudaDeviceGetAttribute(int *result, cudaDeviceAttr attribute, int device) {
    int value;
    const bool known = find_attribute(attribute, value);
    return give(known ? result : nullptr, value, device);
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device) {
    KG_ENTER;
    KG_TRY(check_device(device));
    if (!text || size <= 0) return fail(cudaErrorInvalidValue);
    snprintf(text, size, "%s", BUS_ID);
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return give(can, 0, device ? device : peer);
}

cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) {
    KG_ENTER;
    return fail(cudaErrorInvalidDevice);  // A device is not its own peer.
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    KG_ENTER;
    KG_TRY(check_device(peer));
    return fail(cudaErrorPeerAccessNotEnabled);
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) { return give(flags, settings.flags); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    return keep(settings.flags, flags | cudaDeviceMapHost, !(flags & ~cudaDeviceMask));
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *cache) { return give(cache, settings.cache); }

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
    return keep(settings.cache, cache, unsigned(cache) <= cudaFuncCachePreferEqual);
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *banks) {
    return give(banks, settings.banks);
}

// Banks have had one size since Maxwell.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
    return keep(settings.banks, settings.banks, unsigned(banks) <= cudaSharedMemBankSizeEightByte);
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
    KG_ENTER;
    if (unsigned(limit) >= std::size(settings.limits)) return fail(cudaErrorUnsupportedLimit);
    return give(value, settings.limits[limit]);
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    KG_ENTER;
    if (unsigned(limit) >= std::size(settings.limits)) return fail(cudaErrorUnsupportedLimit);
    // CUDA may clamp this hint. An error would fail a program that asks for a size of a real GPU's.
    if (limit == cudaLimitPersistingL2CacheSize)
        value = std::min<size_t>(value, properties().persistingL2CacheMaxSize);
    settings.limits[limit] = value;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    KG_ENTER;
    return synchronise();
}

cudaError_t cudaDeviceReset() {
    const Lock lock;
    free_everything();
    destroy_streams_and_events();
    reset_modules();
    clear_errors();
    settings = {};
    return cudaSuccess;
}

// No line persists in a cache, and no profiler is attached.

cudaError_t cudaCtxResetPersistingL2Cache() {
    KG_ENTER;
    return cudaSuccess;
}

KG_API cudaError_t cudaProfilerStart() {
    KG_ENTER;
    return cudaSuccess;
}

KG_API cudaError_t cudaProfilerStop() { return cudaProfilerStart(); }
