// Tree reductions over a group. Every work-item calls them and gets the result. `cells` has
// GROUP elements, and is free again on return.
#define DEFINE_REDUCTION(name, combined)                    \
    ACC name(ACC value, __local ACC *cells)                 \
    {                                                       \
        int lane = get_local_id(0);                         \
        cells[lane] = value;                                \
        barrier(CLK_LOCAL_MEM_FENCE);                       \
        for (int step = GROUP / 2; step > 0; step /= 2) {   \
            if (lane < step) {                              \
                ACC a = cells[lane];                        \
                ACC b = cells[lane + step];                 \
                cells[lane] = combined;                     \
            }                                               \
            barrier(CLK_LOCAL_MEM_FENCE);                   \
        }                                                   \
        ACC result = cells[0];                              \
        barrier(CLK_LOCAL_MEM_FENCE);                       \
        return result;                                      \
    }

DEFINE_REDUCTION(group_sum, a + b)
DEFINE_REDUCTION(group_max, fmax(a, b))
