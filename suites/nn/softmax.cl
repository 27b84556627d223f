#include "precision.h"
#include "reduce.h"

// A group for each row. With the row's largest value taken off, exp cannot overflow.
__kernel void softmax(__global const T *x, __global T *y, int columns, int logarithm)
{
    __local ACC cells[GROUP];
    int lane = get_local_id(0);
    int first = get_global_id(1) * columns;

    ACC largest = -INFINITY;
    for (int i = lane; i < columns; i += GROUP)
        largest = fmax(largest, (ACC)x[first + i]);
    largest = group_max(largest, cells);

    ACC sum = 0;
    for (int i = lane; i < columns; i += GROUP)
        sum += exp((ACC)x[first + i] - largest);
    sum = group_sum(sum, cells);

    for (int i = lane; i < columns; i += GROUP) {
        ACC shifted = (ACC)x[first + i] - largest;
        y[first + i] = (T)(logarithm ? shifted - log(sum) : exp(shifted) / sum);
    }
}
