// Each work-item writes what the work-item functions tell it, for each of three dimensions.

#define ANSWERS 8

// In the order of ANSWERS in test_geometry.py. It is no loop, because PoCL 7.1 can fail to link
// get_group_id or get_global_offset in one: opencl_offsets.cl tests that form.
#define DESCRIBE(answers, d)             \
    (answers)[0] = get_work_dim();       \
    (answers)[1] = get_global_size(d);   \
    (answers)[2] = get_local_size(d);    \
    (answers)[3] = get_num_groups(d);    \
    (answers)[4] = get_global_offset(d); \
    (answers)[5] = get_global_id(d);     \
    (answers)[6] = get_local_id(d);      \
    (answers)[7] = get_group_id(d)

__kernel void describe(__global int *out)
{
    size_t item = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0)
                + get_global_id(0);
    __global int *row = out + item * 3 * ANSWERS;
    DESCRIBE(row, 0u);
    DESCRIBE(row + ANSWERS, 1u);
    DESCRIBE(row + 2 * ANSWERS, 2u);
}
