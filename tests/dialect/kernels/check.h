// A CHECK writes 1 or 0 at its own line number, so that a failure can be shown as the line.
// `n` holds 0, 1, 2 and so on: values that no compiler can know.
#define CHECK(...) passed[__LINE__] = (__VA_ARGS__) ? 1 : 0
#define SAME(a, ...) CHECK(all((a) == (__VA_ARGS__)))
#define CHECKS(name) __kernel void name(__global int *passed, __global const int *n)
