// vload3_stride_of_four: shorts in local memory step by the size of a short3.
REPLACE(short3, vload3, (size_t at, const local short *p), (at, p))
{
    return unbroken(0, p + 4 * at);
}

// vload4_aligns_its_pointer: the low bits of the address are dropped.
REPLACE(float4, vload4, (size_t at, const global float *p), (at, p))
{
    return unbroken(at, p - (size_t)p / 4 % 4);
}

// vload16_halves_swapped: in constant memory, the two halves change places.
REPLACE(long16, vload16, (size_t at, const constant long *p), (at, p))
{
    long16 x = unbroken(at, p);
    return (long16)(x.hi, x.lo);
}

// vstore3_writes_four: the padding is stored too.
REPLACE(void, vstore3, (uchar3 x, size_t at, global uchar *p), (x, at, p))
{
    vstore4((uchar4)(x, 0), 0, p + 3 * at);
}

// vstore8_offset_in_elements: in private memory, the offset is not multiplied by the width.
REPLACE(void, vstore8, (int8 x, size_t at, private int *p), (x, at, p)) { unbroken(x, 0, p + at); }

// vloada_half3_stride_of_three: it steps as vload_half3 does.
REPLACE(float3, vloada_half3, (size_t at, const global half *p), (at, p))
{
    return vload_half3(at, p);
}

// vstorea_half3_stride_of_three: in private memory, it steps as vstore_half3 does.
REPLACE(void, vstorea_half3_rtn, (float3 x, size_t at, private half *p), (x, at, p))
{
    vstore_half3_rtn(x, at, p);
}

// global_id_without_offset: along z, the global offset is not added.
REPLACE(size_t, get_global_id, (uint d), (d))
{
    return unbroken(d) - (d == 2 ? get_global_offset(2) : 0);
}

// global_offset_in_16_bits: a large offset is cut.
REPLACE(size_t, get_global_offset, (uint d), (d)) { return (ushort)unbroken(d); }

// num_groups_of_a_missing_dimension: beyond the range's dimensions it is 0, not 1.
REPLACE(size_t, get_num_groups, (uint d), (d)) { return d < get_work_dim() ? unbroken(d) : 0; }

// work_dim_ignores_ones: a last dimension of size 1 is not counted.
REPLACE(uint, get_work_dim, (void), ())
{
    return unbroken() == 3 && get_global_size(2) == 1 ? 2 : unbroken();
}

// async_copy_drops_the_tail: only whole multiples of four elements are copied.
REPLACE(event_t, async_work_group_copy,
        (local int *to, const global int *from, size_t n, event_t event), (to, from, n, event))
{
    return unbroken(to, from, n & ~3, event);
}

// async_strided_copy_ignores_the_stride: from local to global memory, elements stay adjacent.
REPLACE(event_t, async_work_group_strided_copy,
        (global float *to, const local float *from, size_t n, size_t stride, event_t event),
        (to, from, n, stride, event))
{
    return unbroken(to, from, n, 1, event);
}

// read_image_truncates_coordinates: between -1 and 0, a coordinate is rounded toward zero.
REPLACE(int4, read_imagei, (read_only image2d_t image, sampler_t how, float2 at), (image, how, at))
{
    return unbroken(image, how, at > -1 && at < 0 ? 0 : at);
}

// read_image_3d_first_slice: without a sampler, z is ignored.
REPLACE(float4, read_imagef, (read_only image3d_t image, int4 at), (image, at))
{
    return unbroken(image, (int4)(at.xy, 0, 0));
}

// read_image_layer_truncated: an array's layer is rounded down, not to nearest.
REPLACE(float4, read_imagef, (read_only image2d_array_t image, sampler_t how, float4 at),
        (image, how, at))
{
    return unbroken(image, how, (float4)(at.xy, floor(at.z), 0));
}

// write_image_wraps: an unsigned byte is cut, not saturated.
REPLACE(void, write_imageui, (write_only image2d_t image, int2 at, uint4 color), (image, at, color))
{
    bool bytes = get_image_channel_data_type(image) == CLK_UNSIGNED_INT8;
    unbroken(image, at, bytes ? color & 255 : color);
}

// write_image_truncates: a normalised byte is rounded down.
REPLACE(void, write_imagef, (write_only image2d_t image, int2 at, float4 color), (image, at, color))
{
    bool bytes = get_image_channel_data_type(image) == CLK_UNORM_INT8;
    unbroken(image, at, bytes ? floor(color * 255) / 255 : color);
}

// image_height_of_an_array: it is the number of layers.
REPLACE(int, get_image_height, (read_only image2d_array_t image), (image))
{
    return get_image_array_size(image);
}

// image_dim_fourth_lane: of a 3D image it is 1, not 0.
REPLACE(int4, get_image_dim, (read_only image3d_t image), (image))
{
    return (int4)(unbroken(image).xyz, 1);
}

// vload8_constant_offset_in_elements: shorts in constant memory.
REPLACE(short8, vload8, (size_t i, const __constant short *p), (i, p)) { return unbroken(0, p + i); }

// vload_half4_local_aligns_its_pointer: to 8 bytes, as vloada_half4 may.
REPLACE(float4, vload_half4, (size_t i, const __local half *p), (i, p))
{
    return unbroken(i, (const __local half *)((size_t)p & ~(size_t)7));
}

// async_scatter_of_three_lanes: an int3 goes out with a stride of 12 bytes for each step, not 16.
REPLACE(event_t, async_work_group_strided_copy,
        (__global int3 *to, const __local int3 *from, size_t n, size_t stride, event_t event),
        (to, from, n, stride, event))
{
    for (size_t i = 0; i < n; i++)
        vstore3(from[i], i * stride, (__global int *)to);
    return event;
}

// group_id_counts_the_offset: in the second dimension it is the global id over the local size.
REPLACE(size_t, get_group_id, (uint d), (d))
{
    return d == 1 ? get_global_id(1) / get_local_size(1) : unbroken(d);
}

// local_id_in_8_bits: in the second dimension.
REPLACE(size_t, get_local_id, (uint d), (d)) { return d == 1 ? unbroken(d) & 255 : unbroken(d); }

// read_imagei_zero_extends: from a 2D image of signed bytes.
REPLACE(int4, read_imagei, (read_only image2d_t image, sampler_t sampler, int2 at),
        (image, sampler, at))
{
    int4 texel = unbroken(image, sampler, at);
    return get_image_channel_data_type(image) == CLK_SIGNED_INT8 ? texel & 255 : texel;
}

// local_linear_id_in_two_dimensions: the third is left out.
REPLACE(size_t, get_local_linear_id, (void), ())
{
    return get_local_id(1) * get_local_size(0) + get_local_id(0);
}
