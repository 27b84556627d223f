// What a cudaTextureObject_t or a cudaSurfaceObject_t points to. The numbers are the runtime API's.
#pragma once

namespace kg::cuda {

// Mirrored by `ImageArgument.descriptor` in backends/images.py. It has one mipmap level.
struct Texture {
    char *texels;
    unsigned long pitch;               // The bytes from one row to the next.
    int width, height, depth, layers;  // 1 where unused. Each face of a cubemap is a layer.
    int channels, channel_bytes;
    enum Kind : int { SIGNED, UNSIGNED, FLOAT } kind;

    // A surface has no use for the rest.
    enum Address : int { WRAP, CLAMP, MIRROR, BORDER } address[3];
    int linear_filter, normalized_read, normalized_coords;
    float border[4];
};

}  // namespace kg::cuda
