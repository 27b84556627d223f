// Texture and surface objects. One is the address of a descriptor in device memory, so a kernel
// that uses it after it was destroyed is found like any other use after free.
#include <algorithm>
#include <map>

#include "../../backends/llvm/native/cuda_on_host/texture_object.h"
#include "arrays.hpp"

using namespace kg;
using kg::cuda::Texture;

namespace {

constexpr size_t ALIGNMENT = 512, PITCH_ALIGNMENT = 32;

struct Object {
    cudaResourceDesc resource;
    cudaTextureDesc sampling;
};
auto &objects = *new std::map<unsigned long long, Object>;

cudaError_t describe(Texture &t, void *texels, const cudaChannelFormatDesc &format, size_t width,
                     size_t height, size_t pitch) {
    const size_t texel = texel_bytes(format);
    if (!texel) return fail(cudaErrorInvalidChannelDescriptor);
    t = {(char *)texels, pitch, int(width), int(height), 1, 1};
    t.channel_bytes = format.x / 8;
    t.channels = texel / t.channel_bytes;
    t.kind = Texture::Kind(format.f);
    return cudaSuccess;
}

cudaError_t describe(Texture &t, const cudaResourceDesc &resource) {
    size_t size;
    if (resource.resType == cudaResourceTypeArray) {
        KG_TRY(check_array(resource.res.array.array));
        const cudaArray &a = *resource.res.array.array;
        KG_TRY(describe(t, a.texels, a.format, a.extent.width, a.rows, a.pitch));
        (a.flags & (cudaArrayLayered | cudaArrayCubemap) ? t.layers : t.depth) = a.slices;
        return cudaSuccess;
    } else if (resource.resType == cudaResourceTypeLinear) {
        const auto &[texels, format, bytes] = resource.res.linear;
        const size_t width = bytes / std::max<size_t>(texel_bytes(format), 1);
        KG_TRY(describe(t, texels, format, width, 1, bytes));
        if (width > 1 << 28) return fail(cudaErrorInvalidValue);
        size = bytes;
    } else if (resource.resType == cudaResourceTypePitch2D) {
        const auto &[texels, format, width, height, pitch] = resource.res.pitch2D;
        KG_TRY(describe(t, texels, format, width, height, pitch));
        const size_t row = width * texel_bytes(format);
        if (!width || !height || width > 131072 || height > 65000 || pitch >= 1 << 21 ||
            pitch % PITCH_ALIGNMENT || row > pitch)
            return fail(cudaErrorInvalidValue);
        size = (height - 1) * pitch + row;
    } else {
        return fail(cudaErrorInvalidValue);
    }
    if (!t.texels || size_t(t.texels) % ALIGNMENT) return fail(cudaErrorInvalidValue);
    char *unused;
    return reach(t.texels, size, Side::device, Use::read, &unused);
}

cudaError_t create(unsigned long long *handle, const Texture &texture, const Object &object) {
    void *descriptor;
    KG_TRY(allocate(&descriptor, sizeof texture));
    KG_TRY(copy(descriptor, sizeof texture, &texture, sizeof texture, sizeof texture, 1,
                cudaMemcpyHostToDevice));
    objects[*handle = (unsigned long long)descriptor] = object;
    return cudaSuccess;
}

cudaError_t destroy(unsigned long long handle) {
    KG_ENTER;
    if (!handle) return cudaSuccess;
    return objects.erase(handle) ? release((void *)handle) : fail(cudaErrorInvalidValue);
}

template <class Part> cudaError_t get(Part *out, unsigned long long handle, Part Object::*part) {
    KG_ENTER;
    if (!out || !objects.count(handle)) return fail(cudaErrorInvalidValue);
    *out = objects[handle].*part;
    return cudaSuccess;
}

}  // namespace

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *handle, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *how, const cudaResourceViewDesc *view) {
    KG_ENTER;
    if (!handle || !resource || !how) return fail(cudaErrorInvalidValue);
    if (view || how->sRGB || how->seamlessCubemap)
        report("unsupported texture", "the llvm backend has no %s",
               view ? "resource views" : how->sRGB ? "sRGB textures" : "seamless cubemaps");
    Texture t;
    KG_TRY(describe(t, *resource));
    const bool integers = t.kind != Texture::FLOAT;
    t.normalized_read = how->readMode == cudaReadModeNormalizedFloat;
    t.linear_filter = how->filterMode == cudaFilterModeLinear;
    t.normalized_coords = how->normalizedCoords;
    if (t.normalized_read && (!integers || t.channel_bytes == 4))
        return fail(cudaErrorInvalidNormSetting);
    if (t.linear_filter && integers && !t.normalized_read)
        return fail(cudaErrorInvalidFilterSetting);
    for (int axis = 0; axis < 3; axis++) {
        if (unsigned(how->addressMode[axis]) > cudaAddressModeBorder)
            return fail(cudaErrorInvalidValue);
        t.address[axis] = Texture::Address(how->addressMode[axis]);
    }
    std::copy_n(how->borderColor, 4, t.border);
    return create(handle, t, {*resource, *how});
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *handle, const cudaResourceDesc *resource) {
    KG_ENTER;
    if (!handle || !resource || resource->resType != cudaResourceTypeArray)
        return fail(cudaErrorInvalidValue);
    Texture t;
    KG_TRY(describe(t, *resource));
    return create(handle, t, {*resource, {}});
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) { return destroy(handle); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) { return destroy(handle); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *out, cudaTextureObject_t handle) {
    return get(out, handle, &Object::resource);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *out, cudaTextureObject_t handle) {
    return get(out, handle, &Object::sampling);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc *out, cudaSurfaceObject_t handle) {
    return get(out, handle, &Object::resource);
}
