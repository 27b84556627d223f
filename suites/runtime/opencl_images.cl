// Built for one kind of image: IMAGE is its type, and LANES the components of its coordinates.
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

#define AT(points) points[i].LANES

// Each kernel comes in three forms, as read_image and write_image do: f, i and ui.
#define FETCH(form, color)                                                                     \
    __kernel void fetch_##form(__read_only IMAGE image, __global const int4 *texels,           \
                               __global color *out, int n)                                     \
    {                                                                                          \
        int i = get_global_id(0);                                                              \
        if (i < n)                                                                             \
            out[i] = read_image##form(image, AT(texels));                                      \
    }

#define SAMPLE(name, form, color, point)                                                       \
    __kernel void name##_##form(__read_only IMAGE image, sampler_t sampler,                    \
                                __global const point *points, __global color *out, int n)      \
    {                                                                                          \
        int i = get_global_id(0);                                                              \
        if (i < n)                                                                             \
            out[i] = read_image##form(image, sampler, AT(points));                             \
    }

#define STORE(form, color)                                                                     \
    __kernel void store_##form(__write_only IMAGE image, __global const int4 *texels,          \
                               __global const color *colors, int n)                            \
    {                                                                                          \
        int i = get_global_id(0);                                                              \
        if (i < n)                                                                             \
            write_image##form(image, AT(texels), colors[i]);                                   \
    }

FETCH(f, float4)
FETCH(i, int4)
FETCH(ui, uint4)

#if TAKES_SAMPLER
SAMPLE(sample, f, float4, float4)
SAMPLE(sample, i, int4, float4)
SAMPLE(sample, ui, uint4, float4)
SAMPLE(sample_whole, f, float4, int4)
SAMPLE(sample_whole, i, int4, int4)
SAMPLE(sample_whole, ui, uint4, int4)
#endif

#if WRITABLE
STORE(f, float4)
STORE(i, int4)
STORE(ui, uint4)
#endif
