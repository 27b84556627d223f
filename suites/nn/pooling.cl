// Dimension 0 is the output pixel, and dimension 1 the plane: one channel of one image.
#include "precision.h"
#include "window.h"

// The first of equal values wins, and a NaN beats every number.
__kernel void max_pool(__global const T *images, __global T *out, __global int *indices, Window w)
{
    int pixel = get_global_id(0);
    int plane = get_global_id(1);
    int pixels = w.out_height * w.out_width;
    if (pixel >= pixels)
        return;

    ACC best = 0;
    int best_at = -1;
    for (int tap = 0; tap < w.size_y * w.size_x; tap++) {
        int from = pixel_under(w, pixel, tap);
        if (from < 0)
            continue;
        ACC value = (ACC)images[plane * w.height * w.width + from];
        if (best_at < 0 || (best == best && !(value <= best))) {
            best = value;
            best_at = from;
        }
    }
    out[plane * pixels + pixel] = (T)best;
    indices[plane * pixels + pixel] = best_at;
}

__kernel void average_pool(__global const T *images, __global T *out, int count_padding, Window w)
{
    int pixel = get_global_id(0);
    int plane = get_global_id(1);
    int pixels = w.out_height * w.out_width;
    if (pixel >= pixels)
        return;

    ACC sum = 0;
    int count = 0;
    for (int tap = 0; tap < w.size_y * w.size_x; tap++) {
        int from = pixel_under(w, pixel, tap);
        if (from >= 0)
            sum += (ACC)images[plane * w.height * w.width + from];
        if (from >= 0 || count_padding)
            count++;
    }
    out[plane * pixels + pixel] = (T)(sum / (ACC)count);
}
