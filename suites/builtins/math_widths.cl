// A family of math.cl at every width, for the price of one build. The buffers have a section of
// `n` values for each width, in the order of WIDTHS in test_math.py.

#define HEAD                                                                              \
    void JOIN(apply, WIDTH)(int item, int count, int function, int space,                 \
                            __global const T *floats, __global const int *ints,           \
                            __global T *out_floats, __global int *out_ints,               \
                            __local T *in_local, __global T *in_global)
#define ITEM item

// A second output goes through the address space that the host asks for.
#define THROUGH(Pointer, slot, variable, name, ...) \
    {                                               \
        Pointer place = (Pointer)slot;              \
        *place = variable;                          \
        first = name(__VA_ARGS__, place);           \
        variable = *place;                          \
    }
#define WITH_POINTER(Lane, variable, name, arguments)                          \
    if (space == 0)                                                            \
        first = name(arguments, &variable);                                    \
    else if (space == 1)                                                       \
        THROUGH(__local VECTOR(Lane) *, in_local, variable, name, arguments)   \
    else                                                                       \
        THROUGH(__global VECTOR(Lane) *, in_global, variable, name, arguments)

#define WIDTH 1
#include "math.cl"
#define WIDTH 2
#include "math.cl"
#define WIDTH 3
#include "math.cl"
#define WIDTH 4
#include "math.cl"
#define WIDTH 8
#include "math.cl"
#define WIDTH 16
#include "math.cl"

#define SECTION(number, width, room)                                                       \
    if (k < n / width)                                                                     \
        apply##width(number * n / width + k, 6 * n / width, function, space, floats, ints, \
                     out_floats, out_ints, in_local, slots + 2 * number * n + room * k);

// `slots` has 2 * n values for each section, and `group_slots` a vector for each work-item.
__kernel void every_width(int function, int space, int n, __global T *slots,
                          __local JOIN(T, 16) *group_slots, __global const T *floats,
                          __global const int *ints, __global T *out_floats, __global int *out_ints)
{
    int k = get_global_id(0);
    __local T *in_local = (__local T *)&group_slots[get_local_id(0)];
    SECTION(0, 1, 1)
    SECTION(1, 2, 2)
    SECTION(2, 3, 4)
    SECTION(3, 4, 4)
    SECTION(4, 8, 8)
    SECTION(5, 16, 16)
}
