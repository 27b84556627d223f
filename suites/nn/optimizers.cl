// One step, in place. T is float or double: frameworks keep an optimizer's state out of half.

__kernel void momentum(__global T *weights, __global const T *gradients, __global T *velocities,
                       int n, T rate, T inertia, T decay, int nesterov)
{
    int i = get_global_id(0);
    if (i < n) {
        T gradient = gradients[i] + decay * weights[i];
        T velocity = inertia * velocities[i] + gradient;
        velocities[i] = velocity;
        weights[i] -= rate * (nesterov ? gradient + inertia * velocity : velocity);
    }
}

// The host gives the bias corrections, 1 - beta ** step.
__kernel void adam(__global T *weights, __global const T *gradients, __global T *means,
                   __global T *squares, int n, T rate, T beta1, T beta2, T epsilon,
                   T correction1, T correction2)
{
    int i = get_global_id(0);
    if (i < n) {
        T gradient = gradients[i];
        T mean = beta1 * means[i] + (1 - beta1) * gradient;
        T square = beta2 * squares[i] + (1 - beta2) * gradient * gradient;
        means[i] = mean;
        squares[i] = square;
        weights[i] -= rate * (mean / correction1) / (sqrt(square / correction2) + epsilon);
    }
}
