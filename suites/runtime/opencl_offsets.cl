// Each work-item writes a row of answers. Its place comes from ids that an offset must not move.
__kernel void locate(__global uint *out)
{
    size_t place = 0;
    for (int d = 2; d >= 0; d--)
        place = place * get_global_size(d) + get_group_id(d) * get_local_size(d) + get_local_id(d);
    for (int d = 0; d < 3; d++) {
        out[6 * place + d] = get_global_id(d);
        out[6 * place + 3 + d] = get_global_offset(d);
    }
}
