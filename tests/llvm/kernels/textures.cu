// Each thread reads at one place. A layer's number follows the coordinates.
#define READ(name, T, call)                                                       \
    extern "C" __global__ void name(cudaTextureObject_t t, const float4 *at, T *out) \
    {                                                                             \
        const float4 p = at[threadIdx.x];                                         \
        T &result = out[threadIdx.x];                                             \
        call;                                                                     \
    }

READ(row, float4, result = tex1D<float4>(t, p.x))
READ(plane, float4, result = tex2D<float4>(t, p.x, p.y))
READ(volume, float4, result = tex3D<float4>(t, p.x, p.y, p.z))
READ(rows, float4, result = tex1DLayered<float4>(t, p.x, int(p.y)))
READ(planes, float4, tex2DLayered(&result, t, p.x, p.y, int(p.z)))
READ(row_lod, float4, result = tex1DLod<float4>(t, p.x, 0))
READ(plane_lod, float4, result = tex2DLod<float4>(t, p.x, p.y, 0))
READ(volume_lod, float4, result = tex3DLod<float4>(t, p.x, p.y, p.z, 0))
READ(rows_lod, float4, result = tex1DLayeredLod<float4>(t, p.x, int(p.y), 0))
READ(planes_lod, float4, result = tex2DLayeredLod<float4>(t, p.x, p.y, int(p.z), 0))
READ(plane_grad, float4, result = tex2DGrad<float4>(t, p.x, p.y, float2{0, 0}, float2{0, 0}))
READ(cube, float, result = texCubemap<float>(t, p.x, p.y, p.z))
READ(cubes, float, result = texCubemapLayered<float>(t, p.x, p.y, p.z, int(p.w)))
READ(gather, float4, result = tex2Dgather<float4>(t, p.x, p.y, 1))
READ(scalar, float, result = tex1D<float>(t, p.x))
READ(fetch_float, float, result = tex1Dfetch<float>(t, int(p.x)))
READ(fetch_short2, short2, result = tex1Dfetch<short2>(t, int(p.x)))
READ(fetch_uint, unsigned, tex1Dfetch(&result, t, int(p.x)))

// Each thread adds 100 to the pixel that it reads at `from`, and writes that at `to`.
#define MOVE(name, surface, mode, ...)                                               \
    extern "C" __global__ void name(cudaSurfaceObject_t a, cudaSurfaceObject_t b,    \
                                    const int4 *from, const int4 *to)                \
    {                                                                                \
        int4 p = from[threadIdx.x];                                                  \
        const int value = surface##read<int>(a, __VA_ARGS__, cudaBoundaryMode##mode); \
        p = to[threadIdx.x];                                                         \
        surface##write(value + 100, b, __VA_ARGS__, cudaBoundaryMode##mode);         \
    }

MOVE(move_row, surf1D, Trap, 4 * p.x)
MOVE(move_plane, surf2D, Trap, 4 * p.x, p.y)
MOVE(move_volume, surf3D, Trap, 4 * p.x, p.y, p.z)
MOVE(move_rows, surf1DLayered, Trap, 4 * p.x, p.y)
MOVE(move_planes, surf2DLayered, Trap, 4 * p.x, p.y, p.z)
MOVE(move_cube, surfCubemap, Trap, 4 * p.x, p.y, p.z)
MOVE(move_cubes, surfCubemapLayered, Trap, 4 * p.x, p.y, p.z)
MOVE(move_zero, surf2D, Zero, 4 * p.x, p.y)
MOVE(move_clamp, surf2D, Clamp, 4 * p.x, p.y)
