// Texture and surface objects, by the formulas in "Texture Fetching" of CUDA's programming guide.
#pragma once
#include <kernelgate/image_checks.hpp>

#include "texture_object.h"

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
// NVRTC has these without a header, so the toolkit's must not declare them again.
#define __SURFACE_TYPES_H__
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum cudaSurfaceFormatMode { cudaFormatModeForced, cudaFormatModeAuto };

namespace kg::cuda::texturing {

// The bits of four floats or integers.
struct Texel {
    unsigned bits[4];
};

struct Index {
    int x, y, z, layer;
};

inline unsigned bits_of(float x) { return __builtin_bit_cast(unsigned, x); }
inline int within(int i, int size) { return i < 0 ? 0 : i < size ? i : size - 1; }

inline bool holds(const Texture &texture, Index at) {
    return unsigned(at.y) < unsigned(texture.height) && unsigned(at.z) < unsigned(texture.depth) &&
           unsigned(at.layer) < unsigned(texture.layers);
}

inline char *row_of(const Texture &texture, Index at) {
    const long slice = long(at.layer) * texture.depth + at.z;
    return texture.texels + (slice * texture.height + at.y) * texture.pitch;
}

// A channel of fewer than 32 bits.
inline unsigned promote(const Texture &texture, unsigned stored) {
    if (texture.kind == Texture::FLOAT)
        return bits_of(float(__builtin_bit_cast(_Float16, (unsigned short)stored)));
    const int mask = (1 << 8 * texture.channel_bytes) - 1;
    const int highest = texture.kind == Texture::SIGNED ? mask >> 1 : mask;
    const int value = int(stored) > highest ? int(stored) | ~mask : int(stored);
    if (!texture.normalized_read) return value;
    return bits_of(value < -highest ? -1.0f : float(value) / float(highest));
}

inline Texel load(const Texture &texture, Index at) {
    const bool floats = texture.kind == Texture::FLOAT || texture.normalized_read;
    Texel texel = {{0, 0, 0, floats ? bits_of(1) : 1}};
    if (unsigned(at.x) >= unsigned(texture.width) || !holds(texture, at)) {
        for (int i = 0; i < texture.channels; ++i)
            texel.bits[i] = floats ? bits_of(texture.border[i]) : unsigned(int(texture.border[i]));
        return texel;
    }
    const int size = texture.channel_bytes, whole = texture.channels * size;
    unsigned words[4] = {};
    __builtin_memcpy(words, row_of(texture, at) + long(at.x) * whole, whole);
    for (int i = 0; i < texture.channels; ++i) {
        const unsigned stored = words[i * size / 4] >> i * size % 4 * 8 & ~0u >> (32 - 8 * size);
        texel.bits[i] = size < 4 ? promote(texture, stored) : stored;
    }
    return texel;
}

inline int addressed(Texture::Address mode, long i, int size) {
    if (mode == Texture::BORDER) return i < 0 || i >= size ? -1 : int(i);
    if (mode == Texture::WRAP) return int((i % size + size) % size);
    if (mode == Texture::MIRROR) {
        i = (i < 0 ? -1 - i : i) % (2l * size);
        return int(i < size ? i : 2l * size - 1 - i);
    }
    return i < 0 ? 0 : i < size ? int(i) : size - 1;
}

// Along one axis: the two texels that are filtered, and the weight of the second.
struct Taps {
    int index[2];
    float weight;
};

inline Taps taps(const Texture &texture, int axis, float coordinate, int size, bool linear) {
    Texture::Address mode = texture.address[axis];
    if (!texture.normalized_coords && mode != Texture::BORDER) mode = Texture::CLAMP;
    double place = coordinate == coordinate ? coordinate : 0;
    if (texture.normalized_coords) place *= size;
    // The filter rounds to 8 fractional bits.
    if (linear) place = __builtin_floor((place - 0.5) * 256 + 0.5) / 256;
    place = place < -0x1p60 ? -0x1p60 : place > 0x1p60 ? 0x1p60 : place;
    const long first = long(__builtin_floor(place));
    return {{addressed(mode, first, size), addressed(mode, first + 1, size)},
            linear ? float(place - double(first)) : 0};
}

inline Texel filter(const Texture &texture, int axes, float x, float y, float z, int layer) {
    const bool linear = texture.linear_filter;
    const Taps along[] = {taps(texture, 0, x, texture.width, linear),
                          axes > 1 ? taps(texture, 1, y, texture.height, linear) : Taps{},
                          axes > 2 ? taps(texture, 2, z, texture.depth, linear) : Taps{}};
    float sums[4] = {};
    for (int corner = 0; corner < 1 << axes; ++corner) {
        float weight = 1;
        for (int axis = 0; axis < axes; ++axis)
            weight *= corner >> axis & 1 ? along[axis].weight : 1 - along[axis].weight;
        if (weight == 0) continue;  // That texel does not count, so it need not be written.
        const Texel texel = load(texture, {along[0].index[corner & 1], along[1].index[corner >> 1 & 1],
                                           along[2].index[corner >> 2], layer});
        if (!linear) return texel;
        for (int i = 0; i < 4; ++i) sums[i] += weight * __builtin_bit_cast(float, texel.bits[i]);
    }
    return __builtin_bit_cast(Texel, sums);
}

inline Texture described(unsigned long long object) {
    return *reinterpret_cast<const Texture *>(object);
}

// These four are not inlined, since a program may have hundreds of calls.

// Past either end of linear memory, it gives zeros.
__attribute__((noinline)) inline Texel fetch(cudaTextureObject_t object, int x) {
    const Texture texture = described(object);
    return unsigned(x) < unsigned(texture.width) ? load(texture, {x, 0, 0, 0}) : Texel{};
}

__attribute__((noinline)) inline Texel sample(cudaTextureObject_t object, int axes, float x,
                                              float y, float z, int layer) {
    const Texture texture = described(object);
    return filter(texture, axes, x, y, z, within(layer, texture.layers));
}

// The longest component chooses the face, and the others a place on it.
__attribute__((noinline)) inline Texel sample_cube(cudaTextureObject_t object, float x, float y,
                                                   float z, int layer) {
    Texture texture = described(object);
    texture.normalized_coords = true;
    texture.address[0] = texture.address[1] = Texture::CLAMP;
    const float sizes[] = {__builtin_fabsf(x), __builtin_fabsf(y), __builtin_fabsf(z)};
    const int axis = sizes[2] >= sizes[0] && sizes[2] >= sizes[1] ? 2 : sizes[1] >= sizes[0];
    const bool back = (axis == 0 ? x : axis == 1 ? y : z) < 0;
    const float s = axis == 0 ? (back ? z : -z) : axis == 2 && back ? -x : x;
    const float t = axis == 1 ? (back ? -z : z) : -y;
    const int face = 6 * within(layer, texture.layers / 6) + 2 * axis + back;
    return filter(texture, 2, (s / sizes[axis] + 1) / 2, (t / sizes[axis] + 1) / 2, 0, face);
}

// One channel of the four texels that the linear filter would read.
__attribute__((noinline)) inline Texel gather(cudaTextureObject_t object, float x, float y,
                                              int channel) {
    const Texture texture = described(object);
    const Taps across = taps(texture, 0, x, texture.width, true);
    const Taps down = taps(texture, 1, y, texture.height, true);
    Texel found;
    for (int i = 0; i < 4; ++i) {
        const Index at = {across.index[i == 1 || i == 2], down.index[i < 2], 0, 0};
        found.bits[i] = load(texture, at).bits[channel & 3];
    }
    return found;
}

template <class T> T converted(Texel texel) {
    if constexpr (__is_class(T)) {
        T result;
        using Lane = decltype(result.x);
        Lane lanes[sizeof(T) / sizeof(Lane)];
        static_assert(sizeof lanes / sizeof(Lane) != 3, "a texel has 1, 2 or 4 channels");
        for (unsigned i = 0; i < sizeof lanes / sizeof(Lane); ++i)
            lanes[i] = converted<Lane>({{texel.bits[i]}});
        return __builtin_bit_cast(T, lanes);
    } else if constexpr (__is_same(T, float)) {
        return __builtin_bit_cast(float, texel.bits[0]);
    } else {
        static_assert(__is_integral(T) && sizeof(T) <= 4,
                      "a texture gives float, integers of up to 32 bits, or vectors of them");
        return T(texel.bits[0]);
    }
}

// `at.x` counts bytes. Null if the access is to be left out.
__attribute__((noinline)) inline char *on_surface(cudaSurfaceObject_t object, Index at, int size,
                                                  cudaSurfaceBoundaryMode mode, bool writes) {
    const Texture surface = described(object);
    const int texel = surface.channels * surface.channel_bytes;
    const int last = (surface.width * texel / size - 1) * size;
    if (mode == cudaBoundaryModeClamp)
        at = {within(at.x, last + 1), within(at.y, surface.height), within(at.z, surface.depth),
              within(at.layer, surface.layers)};
    if (at.x >= 0 && at.x <= last && holds(surface, at)) return row_of(surface, at) + at.x;
    if (mode != cudaBoundaryModeTrap) return nullptr;
    const int x = at.x < 0 ? (at.x + 1) / texel - 1 : at.x / texel;
    imaging::report_outside(surface.texels, writes, x, at.y, at.z, at.layer);
    __builtin_trap();
}

template <class T> T read(cudaSurfaceObject_t object, Index at, cudaSurfaceBoundaryMode mode) {
    const char *address = on_surface(object, at, sizeof(T), mode, false);
    return address ? *reinterpret_cast<const T *>(address) : T{};
}

template <class T>
void write(T value, cudaSurfaceObject_t object, Index at, cudaSurfaceBoundaryMode mode) {
    if (char *address = on_surface(object, at, sizeof(T), mode, true))
        *reinterpret_cast<T *>(address) = value;
}

}  // namespace kg::cuda::texturing

// Each function has a form that returns its result, and one that stores it.
#define KG_TEXTURE(name, call, ...)                                                     \
    template <class T> T name(cudaTextureObject_t object, __VA_ARGS__) {                \
        return kg::cuda::texturing::converted<T>(kg::cuda::texturing::call);            \
    }                                                                                   \
    template <class T> void name(T *result, cudaTextureObject_t object, __VA_ARGS__) {  \
        *result = kg::cuda::texturing::converted<T>(kg::cuda::texturing::call);         \
    }
// With one mipmap level, neither a level nor a gradient changes what is read.
#define KG_TEXTURES(name, Gradient, call, ...)    \
    KG_TEXTURE(name, call, __VA_ARGS__)           \
    KG_TEXTURE(name##Lod, call, __VA_ARGS__, float) \
    KG_TEXTURE(name##Grad, call, __VA_ARGS__, Gradient, Gradient)

KG_TEXTURE(tex1Dfetch, fetch(object, x), int x)
KG_TEXTURE(tex2Dgather, gather(object, x, y, channel), float x, float y, int channel = 0)
// A GPU reads it as a plane at y = 0, so a linear filter takes half from a border above the row.
KG_TEXTURES(tex1D, float, sample(object, 2, x, 0, 0, 0), float x)
KG_TEXTURES(tex2D, float2, sample(object, 2, x, y, 0, 0), float x, float y)
KG_TEXTURES(tex3D, float4, sample(object, 3, x, y, z, 0), float x, float y, float z)
KG_TEXTURES(tex1DLayered, float, sample(object, 1, x, 0, 0, layer), float x, int layer)
KG_TEXTURES(tex2DLayered, float2, sample(object, 2, x, y, 0, layer), float x, float y, int layer)
KG_TEXTURES(texCubemap, float4, sample_cube(object, x, y, z, 0), float x, float y, float z)
KG_TEXTURES(texCubemapLayered, float4, sample_cube(object, x, y, z, layer), float x, float y,
            float z, int layer)
#undef KG_TEXTURES
#undef KG_TEXTURE

#define KG_BOUNDARY cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define KG_SURFACE(name, y, z, layer, ...)                                                        \
    template <class T> T name##read(cudaSurfaceObject_t object, __VA_ARGS__, KG_BOUNDARY) {       \
        return kg::cuda::texturing::read<T>(object, {x, y, z, layer}, mode);                      \
    }                                                                                             \
    template <class T>                                                                            \
    void name##read(T *result, cudaSurfaceObject_t object, __VA_ARGS__, KG_BOUNDARY) {            \
        *result = kg::cuda::texturing::read<T>(object, {x, y, z, layer}, mode);                   \
    }                                                                                             \
    template <class T>                                                                            \
    void name##write(T value, cudaSurfaceObject_t object, __VA_ARGS__, KG_BOUNDARY) {             \
        kg::cuda::texturing::write(value, object, {x, y, z, layer}, mode);                        \
    }

KG_SURFACE(surf1D, 0, 0, 0, int x)
KG_SURFACE(surf2D, y, 0, 0, int x, int y)
KG_SURFACE(surf3D, y, z, 0, int x, int y, int z)
KG_SURFACE(surf1DLayered, 0, 0, layer, int x, int layer)
KG_SURFACE(surf2DLayered, y, 0, layer, int x, int y, int layer)
KG_SURFACE(surfCubemap, y, 0, face, int x, int y, int face)
KG_SURFACE(surfCubemapLayered, y, 0, face, int x, int y, int face)
#undef KG_SURFACE
#undef KG_BOUNDARY
