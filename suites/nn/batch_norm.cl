// x is images by channels by pixels. What there is one of for each channel is kept in ACC.
#include "precision.h"
#include "reduce.h"

// Where a channel's i-th value is.
int offset_of(int i, int channel, int channels, int pixels)
{
    return (i / pixels * channels + channel) * pixels + REMAINDER(i, pixels);
}

// A group for each channel. Two passes, since the mean of squares less the squared mean cancels.
__kernel void statistics(__global const T *x, __global ACC *means, __global ACC *variances,
                         int count, int pixels)
{
    __local ACC cells[GROUP];
    int lane = get_local_id(0);
    int channel = get_global_id(1);
    int channels = get_global_size(1);

    ACC sum = 0;
    for (int i = lane; i < count; i += GROUP)
        sum += (ACC)x[offset_of(i, channel, channels, pixels)];
    ACC mean = group_sum(sum, cells) / (ACC)count;

    ACC squares = 0;
    for (int i = lane; i < count; i += GROUP) {
        ACC deviation = (ACC)x[offset_of(i, channel, channels, pixels)] - mean;
        squares += deviation * deviation;
    }
    ACC variance = group_sum(squares, cells) / (ACC)count;

    if (lane == 0) {
        means[channel] = mean;
        variances[channel] = variance;
    }
}

// The running variance is the unbiased one.
__kernel void update_running(__global const ACC *means, __global const ACC *variances,
                             __global ACC *running_means, __global ACC *running_variances,
                             int channels, int count, ACC momentum)
{
    int c = get_global_id(0);
    if (c < channels) {
        ACC unbiased = variances[c] * (ACC)count / (ACC)max(count - 1, 1);
        running_means[c] += momentum * (means[c] - running_means[c]);
        running_variances[c] += momentum * (unbiased - running_variances[c]);
    }
}

__kernel void apply(__global const T *x, __global const ACC *means, __global const ACC *variances,
                    __global const ACC *scales, __global const ACC *shifts, __global T *y,
                    int n, int channels, int pixels, ACC epsilon)
{
    int i = get_global_id(0);
    if (i < n) {
        int c = i / pixels % channels;
        y[i] = (T)(((ACC)x[i] - means[c]) * rsqrt(variances[c] + epsilon) * scales[c] + shifts[c]);
    }
}
