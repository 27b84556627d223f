// Built for one kind of image: IMAGE is its type, and LANES the components of its coordinates.
// IF_2D, IF_3D and IF_ARRAY give their argument for such a kind, and 0 for another.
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

// Places among QUERIED_FORMATS in test_opencl_images.py.
#define ORDER(code) (code == CLK_RGBA ? 0 : code == CLK_BGRA ? 1 : -1)
#define TYPE(code) (code == CLK_SIGNED_INT16 ? 0 : code == CLK_UNORM_INT8 ? 1 : -1)

// What the kind lacks is 0.
#define DESCRIBE(name, access)                                                                 \
    __kernel void name(access IMAGE image, __global int *out, int n)                           \
    {                                                                                          \
        if (get_global_id(0) == 0) {                                                           \
            int4 dim = 0;                                                                      \
            out[0] = get_image_width(image);                                                   \
            out[1] = IF_2D(get_image_height(image)) + IF_3D(get_image_height(image));          \
            out[2] = IF_3D(get_image_depth(image));                                            \
            out[3] = IF_ARRAY(get_image_array_size(image));                                    \
            out[4] = ORDER(get_image_channel_order(image));                                    \
            out[5] = TYPE(get_image_channel_data_type(image));                                 \
            dim.xy = IF_2D(get_image_dim(image));                                              \
            vstore4(dim + IF_3D(get_image_dim(image)), 0, out + 6);                            \
        }                                                                                      \
    }

DESCRIBE(describe_READ_ONLY, __read_only)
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
DESCRIBE(describe_WRITE_ONLY, __write_only)
STORE(f, float4)
STORE(i, int4)
STORE(ui, uint4)
#endif
