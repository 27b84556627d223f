// An image's memory, and OpenCL C's conversion rules between pixels and colours. Part of images.hpp.
#pragma once
#include <kernelgate/conversions.hpp>

namespace kg {

// Mirrored by `ImageArgument.descriptor` in backends/images.py.
struct Image {
    char *pixels;                      // Tightly packed, with x running fastest.
    int width, height, depth, layers;  // 1 where unused.
    int channel_order, channel_type;
};

namespace imaging {

// The bits of four floats or integers, whichever the channel type gives. Reading them as the other
// kind is undefined, and keeps the bits, as a GPU does.
using Color = vec<uint, 4>;

enum class Order {
    r = 0x10B0, a, rg, ra, rgba = 0x10B5, bgra, argb, intensity, luminance,
    depth = 0x10BD, srgba = 0x10C1, sbgra, abgr,
};
enum class Type {
    snorm8 = 0x10D0, snorm16, unorm8, unorm16,
    int8 = 0x10D7, int16, int32, uint8, uint16, uint32, float16, float32,
};

// A hexadecimal digit for each channel in memory, lowest first, with a bit for each of the colour's
// components that it holds.
inline unsigned channels_of(Order order) {
    if (order == Order::rgba || order == Order::srgba) return 0x8421;
    if (order == Order::r || order == Order::depth) return 0x1;
    if (order == Order::bgra || order == Order::sbgra) return 0x8124;
    if (order == Order::argb) return 0x4218;
    if (order == Order::abgr) return 0x1248;
    if (order == Order::rg) return 0x21;
    if (order == Order::ra) return 0x81;
    return order == Order::a ? 0x8 : order == Order::luminance ? 0x7 : 0xf;
}

struct Format {
    Order order;
    Type type;
    unsigned channels;

    explicit Format(const Image &image)
        : order((Order)image.channel_order), type((Type)image.channel_type),
          channels(channels_of(order)) {}

    bool is_integer() const { return type >= Type::int8 && type <= Type::uint32; }
    bool is_signed() const {
        return type <= Type::snorm16 || (type >= Type::int8 && type <= Type::int32);
    }
    bool is_srgb(unsigned components) const {
        return (order == Order::srgba || order == Order::sbgra) && components != 0x8;
    }
    int bits() const {
        if (type == Type::float32 || type == Type::int32 || type == Type::uint32) return 32;
        const bool byte = type == Type::snorm8 || type == Type::unorm8 || type == Type::int8 ||
                          type == Type::uint8;
        return byte ? 8 : 16;
    }
    int count() const { return channels > 0xff ? 4 : channels > 0xf ? 2 : 1; }
    int pixel_bytes() const { return count() * bits() / 8; }
    uint mask() const { return ~0u >> (32 - bits()); }
    uint highest() const { return mask() >> (is_signed() ? 1 : 0); }
};

// A channel of fewer than 32 bits, as a colour's component.
template <class Float = float> uint decode(Format format, uint stored, bool srgb) {
    if (format.type == Type::float16) return bit_copy<uint>((Float)bit_copy<half>((ushort)stored));
    const int value = (int)(stored > format.highest() ? stored | ~format.mask() : stored);
    if (format.is_integer()) return (uint)value;
    // In double, so that no option for fast division takes 255 to anything but 1.
    Float x = math::fmax((Float)(value / (double)format.highest()), (Float)-1);
    if (srgb) x = x <= 0.04045f ? x / 12.92f : (Float)math::pow((x + 0.055) / 1.055, 2.4);
    return bit_copy<uint>(x);
}

template <class Float = float> uint encode(Format format, uint component, bool srgb) {
    const int highest = (int)format.highest(), lowest = format.is_signed() ? ~highest : 0;
    int value = (int)component;
    if (!format.is_integer()) {
        Float x = bit_copy<Float>(component);
        if (format.type == Type::float16) return bit_copy<ushort>((half)x);
        if (srgb) x = x < 0.0031308f ? x * 12.92f : (Float)(1.055 * math::pow(1.0 * x, 1 / 2.4) - 0.055);
        value = conversion::to_integer<int, rounding::rte>(x * (Float)highest);
    } else if (!format.is_signed() && value < 0) {
        value = highest;
    }
    return (uint)(value < lowest ? lowest : value > highest ? highest : value) & format.mask();
}

// In one access, so that the checks see a pixel as they see an element.
inline void copy_pixel(void *to, const void *from, int bytes) {
#ifdef KG_CUDA
    ::memcpy(to, from, bytes);
#else
    __builtin_memcpy(to, from, bytes);
#endif
}

// Null gives the border colour, which is that of a pixel of zeros.
template <class Float = float> Color load(Format format, const char *pixel) {
    uint words[4] = {};
    if (pixel) copy_pixel(words, pixel, format.pixel_bytes());
    Color color(0u, 0u, 0u, format.is_integer() ? 1u : bit_copy<uint>(1.0f));
    const int bits = format.bits();
    for (int channel = 0; channel < format.count(); ++channel) {
        const unsigned components = format.channels >> 4 * channel & 0xf;
        uint value = words[channel * bits / 32] >> channel * bits % 32 & format.mask();
        if (bits < 32) value = decode<Float>(format, value, format.is_srgb(components));
        KG_EACH_LANE(i, 4) if (components >> i & 1) color[i] = value;
    }
    return color;
}

template <class Float = float> void store(Format format, char *pixel, Color color) {
    uint words[4] = {};
    const int bits = format.bits();
    for (int channel = 0; channel < format.count(); ++channel) {
        const unsigned components = format.channels >> 4 * channel & 0xf;
        uint value = color[components & 1 ? 0 : components & 2 ? 1 : components & 4 ? 2 : 3];
        if (bits < 32) value = encode<Float>(format, value, format.is_srgb(components));
        words[channel * bits / 32] |= value << channel * bits % 32;
    }
    copy_pixel(pixel, words, format.pixel_bytes());
}

}  // namespace imaging
}  // namespace kg
