// CUDA arrays. One is a device allocation of packed rows, which only copies and textures refer to.
#pragma once

#include "runtime.hpp"

struct cudaArray {
    char *texels;
    cudaChannelFormatDesc format;
    cudaExtent extent;  // As it was asked for: 0 where a dimension is unused.
    unsigned flags;
    size_t texel_bytes, pitch, rows, slices;
};

namespace kg {

// The bytes of a texel, or 0 for a format that CUDA does not have.
size_t texel_bytes(const cudaChannelFormatDesc &format);
// A handle that is null goes to `fail`, and one that was freed is a finding.
cudaError_t check_array(cudaArray_const_t array);

}  // namespace kg
