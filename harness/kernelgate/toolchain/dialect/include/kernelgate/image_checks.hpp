// How an access outside an image or a texture reaches the bounds check of the llvm backend.
#pragma once

// It returns if that check is off.
extern "C" __attribute__((visibility("hidden"))) void kg_outside_image(
    const char *pixels, int writes, int x, int y, int z, int layer);

namespace kg::imaging {

// Never inlined: the checks know the user's line at each call of a function in the program.
__attribute__((noinline)) inline void report_outside(
    const char *pixels, bool writes, int x, int y, int z, int layer) {
    kg_outside_image(pixels, writes, x, y, z, layer);
}

}  // namespace kg::imaging
