// Each work-item writes a row of answers. Its place comes from ids that an offset must not move.
__kernel void NAME(__global uint *out)
{
    size_t place = 0;
    for (int d = 2; d >= 0; d--)
        place = place * get_global_size(d) + get_group_id(d) * get_local_size(d) + get_local_id(d);
#if !IN_LOOP
    size_t offsets[3] = {get_global_offset(0), get_global_offset(1), get_global_offset(2)};
#endif
    for (int d = 0; d < 3; d++) {
        out[6 * place + d] = get_global_id(d);
#if IN_LOOP
        out[6 * place + 3 + d] = get_global_offset(d);
#else
        out[6 * place + 3 + d] = offsets[d];
#endif
    }
}
