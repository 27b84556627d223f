// OpenCL C's images and samplers over plain memory, by the specification's formulas.
//
// An access outside the image that no addressing mode defines is reported on llvm. Elsewhere, or
// with that check off, such a read gives the border colour and such a write does nothing.
#pragma once
#include <kernelgate/image_pixels.hpp>
#ifdef KG_HOST
#include <kernelgate/image_checks.hpp>
#endif

namespace kg {

// `Axes` counts the coordinates that are addressed and filtered. A layer's follows them.
template <int Axes, bool Layered, bool Depth = false> struct ImageOf : Image {};

using image1d_t = const ImageOf<1, false> *;
using image1d_buffer_t = const ImageOf<1, false> *;
using image1d_array_t = const ImageOf<1, true> *;
using image2d_t = const ImageOf<2, false> *;
using image2d_array_t = const ImageOf<2, true> *;
using image2d_depth_t = const ImageOf<2, false, true> *;
using image2d_array_depth_t = const ImageOf<2, true, true> *;
using image3d_t = const ImageOf<3, false> *;
// With the bits of image_constants.h.
using sampler_t = uint;

namespace imaging {

enum : uint { normalised = 1, addressing = 0xe, linear = 0x20 };
enum : uint { none = 0, clamp_to_edge = 2, clamp_to_border = 4, repeat = 6, mirrored_repeat = 8 };

// x, y, z and the layer.
using Place = vec<int, 4>;

inline int within(int i, int size) { return i < 0 ? 0 : i < size ? i : size - 1; }

// Null outside the image.
inline char *pixel_at(const Image &image, Place at) {
    if ((uint)at[0] >= (uint)image.width || (uint)at[1] >= (uint)image.height ||
        (uint)at[2] >= (uint)image.depth || (uint)at[3] >= (uint)image.layers)
        return nullptr;
    const long row = ((long)at[3] * image.depth + at[2]) * image.height + at[1];
    return image.pixels + (row * image.width + at[0]) * Format(image).pixel_bytes();
}

inline void undefined_access([[maybe_unused]] const Image &image, [[maybe_unused]] bool writes,
                             [[maybe_unused]] Place at) {
#ifdef KG_HOST
    report_outside(image.pixels, writes, at[0], at[1], at[2], at[3]);
#endif
}

template <class Float> Color pixel(const Image &image, uint mode, Place at) {
    at[3] = within(at[3], image.layers);
    if (mode != none && mode != clamp_to_border) {
        at[0] = within(at[0], image.width);
        at[1] = within(at[1], image.height);
        at[2] = within(at[2], image.depth);
    }
    const char *address = pixel_at(image, at);
    if (!address && mode == none) undefined_access(image, false, at);
    return load<Float>(Format(image), address);
}

// Along one axis: the two pixels that are filtered, and the weight of the second.
struct Taps {
    int first, second;
    float weight;
};

template <class Float> Taps taps(sampler_t sampler, Float s, int size) {
    const uint mode = sampler & addressing;
    if (mode == repeat) s -= math::floor(s);
    if (mode == mirrored_repeat) s = math::fabs(s - 2 * math::rint(0.5f * s));
    Float u = sampler & normalised ? s * (Float)size : s;
    if (sampler & linear) u -= 0.5f;
    const int first = conversion::to_integer<int, rounding::rtn>(u);
    const Taps found = {first, first + (first < highest<int>),
                        sampler & linear ? u - math::floor(u) : 0};
    if (mode != repeat) return found;
    return {first < 0 ? size - 1 : first % size, found.second % size, found.weight};
}

// These three are not inlined, since a program may have hundreds of calls.

template <class Float = float>
__attribute__((noinline)) Color read(const Image *image, sampler_t sampler, Place at) {
    return pixel<Float>(Image(*image), sampler & addressing, at);
}

template <int Axes>
__attribute__((noinline)) Color sample(const Image *handle, sampler_t sampler, vec<float, 4> at) {
    const Image image = *handle;
    const int sizes[] = {image.width, image.height, image.depth};
    Taps along[Axes];
    for (int axis = 0; axis < Axes; ++axis) along[axis] = taps(sampler, at[axis], sizes[axis]);
    Place place(0, 0, 0, conversion::to_integer<int, rounding::rte>(at[3]));
    vec<float, 4> sum(-0.0f);
    for (int corner = 0; corner < 1 << Axes; ++corner) {
        float weight = 1;
        for (int axis = 0; axis < Axes; ++axis) {
            const bool second = corner >> axis & 1;
            place[axis] = second ? along[axis].second : along[axis].first;
            weight *= second ? along[axis].weight : 1 - along[axis].weight;
        }
        // At a pixel's centre its neighbours do not count, and need not exist or be written.
        if (weight == 0) continue;
        const Color color = pixel<float>(image, sampler & addressing, place);
        if (!(sampler & linear)) return color;
        KG_EACH_LANE(i, 4) sum[i] += weight * bit_copy<float>(color[i]);
    }
    return bit_copy<Color>(sum);
}

template <class Float = float>
__attribute__((noinline)) void write(const Image *handle, Place at, Color color) {
    const Image image = *handle;
    if (char *address = pixel_at(image, at)) store<Float>(Format(image), address, color);
    else undefined_access(image, true, at);
}

template <class T, int Axes, bool Layered, class Coordinates> vec<T, 4> place_of(Coordinates given) {
    constexpr int lanes = Axes + Layered;
    static_assert(width_of<Coordinates> == (lanes == 3 ? 4 : lanes),
                  "the coordinates have the wrong number of components for this image");
    vec<T, 4> at(0);
    KG_EACH_LANE(i, Axes) at[i] = (T)lane_of(given, i);
    if (Layered) at[3] = (T)lane_of(given, Axes);
    return at;
}

// A depth image's colour is a scalar.
template <class T, bool Depth> using ColorOf = plain<vec_or_scalar<T, Depth ? 1 : 4>>;
// Half goes through float.
template <class T> using Component = either<is_same<T, half>, float, T>;

template <class T, int Axes, bool Layered, bool Depth, class Coordinates>
ColorOf<T, Depth> read_as(const ImageOf<Axes, Layered, Depth> *image, sampler_t sampler,
                          Coordinates at) {
    Color color;
    if constexpr (is_floating<lane_type<Coordinates>>)
        color = sample<Axes>(image, sampler, place_of<float, Axes, Layered>(at));
    else
        color = read(image, sampler, place_of<int, Axes, Layered>(at));
    using Result = ColorOf<T, Depth>;
    KG_LANEWISE(Result, (T)bit_copy<Component<T>>(color[i]))
}

}  // namespace imaging

#define KG_IMAGE_ACCESS(form, T)                                                               \
    template <class Kind, class Coordinates>                                                   \
    auto read_image##form(const Kind *image, sampler_t sampler, Coordinates at) {              \
        return imaging::read_as<T>(image, sampler, at);                                        \
    }                                                                                          \
    template <class Kind, class Coordinates>                                                   \
    auto read_image##form(const Kind *image, Coordinates at) {                                 \
        return imaging::read_as<T>(image, imaging::none, at);                                  \
    }                                                                                          \
    template <int Axes, bool Layered, bool Depth, class Coordinates>                           \
    void write_image##form(const ImageOf<Axes, Layered, Depth> *image, Coordinates at,         \
                           imaging::ColorOf<T, Depth> color) {                                 \
        imaging::Color bits;                                                                   \
        KG_EACH_LANE(i, 4) bits[i] = bit_copy<uint>((imaging::Component<T>)lane_of(color, i)); \
        imaging::write(image, imaging::place_of<int, Axes, Layered>(at), bits);                \
    }
KG_IMAGE_ACCESS(f, float)
KG_IMAGE_ACCESS(h, half)
KG_IMAGE_ACCESS(i, int)
KG_IMAGE_ACCESS(ui, uint)
#undef KG_IMAGE_ACCESS

inline int get_image_width(const Image *image) { return image->width; }
inline int get_image_height(const Image *image) { return image->height; }
inline int get_image_depth(const Image *image) { return image->depth; }
inline size_t get_image_array_size(const Image *image) { return image->layers; }
inline int get_image_channel_order(const Image *image) { return image->channel_order; }
inline int get_image_channel_data_type(const Image *image) { return image->channel_type; }

template <int Axes, bool Layered, bool Depth>
auto get_image_dim(const ImageOf<Axes, Layered, Depth> *image) {
    if constexpr (Axes == 3) return vec<int, 4>(image->width, image->height, image->depth, 0);
    else return vec<int, 2>(image->width, image->height);
}

}  // namespace kg
