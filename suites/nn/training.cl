// What training needs beyond the other files' kernels. Matrices have a row for each sample.
#include "precision.h"
#include "reduce.h"

__kernel void add_bias(__global T *x, __global const T *bias, int n, int columns)
{
    int i = get_global_id(0);
    if (i < n)
        x[i] += bias[i % columns];
}

// Each sample's share of the mean cross-entropy, and its gradient with respect to the logits.
__kernel void cross_entropy(__global const T *log_probabilities, __global const int *labels,
                            __global T *losses, __global T *gradients, int samples, int classes)
{
    int i = get_global_id(0);
    if (i < samples * classes) {
        int sample = i / classes;
        int is_label = REMAINDER(i, classes) == labels[sample];
        gradients[i] = (exp(log_probabilities[i]) - (T)is_label) / (T)samples;
        if (is_label)
            losses[sample] = -log_probabilities[i] / (T)samples;
    }
}

// From the gradient at tanh's output y to that at its input, in place.
__kernel void tanh_backward(__global T *gradients, __global const T *y, int n)
{
    int i = get_global_id(0);
    if (i < n)
        gradients[i] *= 1 - y[i] * y[i];
}

// A group for each column.
__kernel void column_sums(__global const T *x, __global T *sums, int rows)
{
    __local T cells[GROUP];
    int column = get_global_id(1);
    T sum = 0;
    for (int row = get_local_id(0); row < rows; row += GROUP)
        sum += x[row * get_global_size(1) + column];
    sum = group_sum(sum, cells);
    if (get_local_id(0) == 0)
        sums[column] = sum;
}
