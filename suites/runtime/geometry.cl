// Each work-item writes what the work-item functions tell it, for each of three dimensions.

#define ANSWERS 8

__kernel void describe(__global int *out)
{
    size_t item = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0)
                + get_global_id(0);
    // In the order of ANSWERS in test_geometry.py.
    for (uint d = 0; d < 3; d++) {
        __global int *answers = out + (item * 3 + d) * ANSWERS;
        answers[0] = get_work_dim();
        answers[1] = get_global_size(d);
        answers[2] = get_local_size(d);
        answers[3] = get_num_groups(d);
        answers[4] = get_global_offset(d);
        answers[5] = get_global_id(d);
        answers[6] = get_local_id(d);
        answers[7] = get_group_id(d);
    }
}
