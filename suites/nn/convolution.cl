// Images are NCHW and filters OIHW. Dimension 0 is the output pixel, 1 the output channel and
// 2 the image.
#include "precision.h"
#include "window.h"

// A group shares one filter, and passes it through local memory GROUP weights at a time.
__kernel void conv2d(__global const T *images, __global const T *filters, __global const T *bias,
                     __global T *out, int channels, Window w)
{
    __local ACC weights[GROUP];
    int lane = get_local_id(0);
    int pixel = get_global_id(0);
    int filter = get_global_id(1);
    int image = get_global_id(2);
    int pixels = w.out_height * w.out_width;
    int taps = w.size_y * w.size_x;
    int length = channels * taps;

    ACC sum = 0;
    for (int start = 0; start < length; start += GROUP) {
        int count = min(GROUP, length - start);
        if (lane < count)
            weights[lane] = (ACC)filters[filter * length + start + lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < count; i++) {
            int plane = image * channels + (start + i) / taps;
            int from = pixel_under(w, pixel, REMAINDER(start + i, taps));
            if (pixel < pixels && from >= 0)
                sum += weights[i] * (ACC)images[plane * w.height * w.width + from];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (pixel < pixels)
        out[(image * get_global_size(1) + filter) * pixels + pixel] = (T)(sum + (ACC)bias[filter]);
}

// Each input channel has filters of its own, which are adjacent.
__kernel void depthwise(__global const T *images, __global const T *filters,
                        __global const T *bias, __global T *out, int channels, Window w)
{
    int pixel = get_global_id(0);
    int filter = get_global_id(1);
    int image = get_global_id(2);
    int pixels = w.out_height * w.out_width;
    int taps = w.size_y * w.size_x;
    if (pixel >= pixels)
        return;

    int multiplier = (int)get_global_size(1) / channels;
    int first = (image * channels + filter / multiplier) * w.height * w.width;
    ACC sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        int from = pixel_under(w, pixel, tap);
        if (from >= 0)
            sum += (ACC)filters[filter * taps + tap] * (ACC)images[first + from];
    }
    out[(image * get_global_size(1) + filter) * pixels + pixel] = (T)(sum + (ACC)bias[filter]);
}
