// CUDA arrays, and the allocations, copies and fills that have three dimensions.
#include "arrays.hpp"

#include <algorithm>
#include <deque>

#include "findings.hpp"

using namespace kg;

size_t kg::texel_bytes(const cudaChannelFormatDesc &f) {
    const bool integer = f.f == cudaChannelFormatKindSigned || f.f == cudaChannelFormatKindUnsigned;
    if (!integer && f.f != cudaChannelFormatKindFloat) return 0;
    if (f.x != 16 && f.x != 32 && !(integer && f.x == 8)) return 0;
    // There are 1, 2 or 4 channels, of one size.
    if ((f.y && f.y != f.x) || (f.z && f.z != f.y) || f.w != f.z) return 0;
    return (f.x + f.y + f.z + f.w) / 8;
}

cudaError_t kg::check_array(cudaArray_const_t array) {
    if (!array) return fail(cudaErrorInvalidResourceHandle);
    if (!array->texels) report("use after free", "the CUDA array was freed");
    return cudaSuccess;
}

namespace {

bool allowed(cudaExtent size, unsigned flags) {
    const auto [width, height, depth] = size;
    const bool layered = flags & cudaArrayLayered, cubemap = flags & cudaArrayCubemap;
    const unsigned known =
        cudaArrayLayered | cudaArrayCubemap | cudaArraySurfaceLoadStore | cudaArrayTextureGather;
    if (!width || flags & ~known) return false;
    if (flags & cudaArrayTextureGather)
        return !layered && !cubemap && height && !depth && std::max(width, height) <= 32768;
    if (cubemap)
        return width == height && width <= 32768 && depth && depth % 6 == 0 &&
               depth <= (layered ? 2046 : 6);
    if (layered) return std::max(width, height) <= 32768 && depth && depth <= 2048;
    if (depth)
        return height && (std::max({width, height, depth}) <= 16384 ||
                          (std::max(width, height) <= 8192 && depth <= 32768));
    return width <= 131072 && height <= 65536;
}

// One end of a copy. Its `x` counts bytes.
struct End {
    cudaArray_const_t array;
    cudaPitchedPtr memory;
    cudaPos at;

    char *slice(size_t z) const {
        return (char *)memory.ptr + ((at.z + z) * memory.ysize + at.y) * memory.pitch + at.x;
    }
};

End in_array(cudaArray_const_t array, size_t x, size_t y) { return {array, {}, {x, y, 0}}; }
End in_rows(const void *rows, size_t pitch) { return {nullptr, {(void *)rows, pitch, 0, 0}, {}}; }

bool fits(size_t start, size_t count, size_t size) {
    return start <= size && count <= size - start;
}

// Checks that a box of bytes lies within the end, and finds an array's memory.
cudaError_t place(End &end, cudaExtent box, Use use) {
    const auto [x, y, z] = end.at;
    if (!end.array) {
        if (!end.memory.ptr) return fail(cudaErrorInvalidValue);
        if (box.height * box.depth > 1 && box.width > end.memory.pitch)
            return fail(cudaErrorInvalidPitchValue);
        if (box.depth > 1 && box.height > end.memory.ysize) return fail(cudaErrorInvalidPitchValue);
        return cudaSuccess;
    }
    KG_TRY(check_array(end.array));
    const cudaArray &a = *end.array;
    if (!fits(x, box.width, a.pitch) || !fits(y, box.height, a.rows) ||
        !fits(z, box.depth, a.slices)) {
        const std::string why =
            format("it copies %zu bytes by %zu by %zu at (%zu, %zu, %zu), and the CUDA array has "
                   "%zu bytes by %zu by %zu",
                   box.width, box.height, box.depth, x, y, z, a.pitch, a.rows, a.slices);
        const char *kind = use == Use::read ? "out-of-bounds read" : "out-of-bounds write";
        return misuse(host_finding(kind, why));
    }
    end.memory = {a.texels, a.pitch, a.pitch, a.rows};
    return cudaSuccess;
}

cudaError_t copy_box(End to, End from, cudaExtent box, cudaMemcpyKind kind, cudaStream_t stream) {
    KG_ENTER;
    const bool to_host = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost;
    const bool from_host = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost;
    if (unsigned(kind) > cudaMemcpyDefault || (to.array && to_host) || (from.array && from_host))
        return fail(cudaErrorInvalidMemcpyDirection);
    if (!box.width || !box.height || !box.depth) return cudaSuccess;
    KG_TRY(place(to, box, Use::write));
    KG_TRY(place(from, box, Use::read));
    return submit(stream, cudaGraphNodeTypeMemcpy, [=] {
        const size_t to_pitch = std::max(to.memory.pitch, box.width);
        const size_t from_pitch = std::max(from.memory.pitch, box.width);
        for (size_t z = 0; z < box.depth; z++)
            KG_TRY(copy(to.slice(z), to_pitch, from.slice(z), from_pitch, box.width, box.height,
                        kind));
        return cudaSuccess;
    });
}

// The older copies take an array's rows as one run of bytes. `row` copies a part of one row.
template <class Row>
cudaError_t along_rows(cudaArray_const_t array, size_t x, size_t y, size_t count, Row row) {
    KG_ENTER;
    KG_TRY(check_array(array));
    for (size_t done = 0, part; done < count; done += part, x = 0, y++) {
        part = x < array->pitch ? std::min(count - done, array->pitch - x) : count;
        KG_TRY(row(in_array(array, x, y), done, cudaExtent{part, 1, 1}));
    }
    return cudaSuccess;
}

cudaError_t then_wait(cudaError_t error) {
    const Lock lock;
    return error ? error : synchronise();
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
    return {x, y, z, w, f};
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *box, cudaExtent extent) {
    KG_ENTER;
    if (!box) return fail(cudaErrorInvalidValue);
    size_t rows;
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) rows = SIZE_MAX;
    *box = {nullptr, 0, extent.width, extent.height};
    return cudaMallocPitch(&box->ptr, &box->pitch, extent.width, rows);
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                              cudaExtent extent, unsigned flags) {
    KG_ENTER;
    if (!array || !format || !allowed(extent, flags)) return fail(cudaErrorInvalidValue);
    const size_t texel = texel_bytes(*format);
    if (!texel) return fail(cudaErrorInvalidChannelDescriptor);
    const size_t pitch = extent.width * texel, one = 1;
    const size_t rows = std::max(extent.height, one), slices = std::max(extent.depth, one);
    void *texels;
    KG_TRY(allocate(&texels, pitch * rows * slices));
    // A handle is never used again, so that a stale one is known.
    static auto &arrays = *new std::deque<cudaArray>;
    arrays.push_back({(char *)texels, *format, extent, flags, texel, pitch, rows, slices});
    *array = &arrays.back();
    return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    KG_ENTER;
    if (!array) return cudaSuccess;
    if (!array->texels) report("double free", "the CUDA array was already freed");
    KG_TRY(release(array->texels));
    array->texels = nullptr;
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent, unsigned *flags,
                             cudaArray_t array) {
    KG_ENTER;
    KG_TRY(check_array(array));
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array) {
    KG_ENTER;
    if (!format) return fail(cudaErrorInvalidValue);
    return cudaArrayGetInfo(format, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *p, cudaStream_t stream) {
    KG_ENTER;
    if (!p || !p->srcArray == !p->srcPtr.ptr || !p->dstArray == !p->dstPtr.ptr)
        return fail(cudaErrorInvalidValue);
    End to{p->dstArray, p->dstPtr, p->dstPos}, from{p->srcArray, p->srcPtr, p->srcPos};
    if (to.array && from.array && to.array->texel_bytes != from.array->texel_bytes)
        return fail(cudaErrorInvalidValue);
    // Here an array's position counts its texels, and so does the extent if there is an array.
    cudaExtent box = p->extent;
    for (End *end : {&to, &from}) {
        if (!end->array) continue;
        end->at.x *= end->array->texel_bytes;
        box.width = p->extent.width * end->array->texel_bytes;
    }
    return copy_box(to, from, box, p->kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *p) { return then_wait(cudaMemcpy3DAsync(p, 0)); }

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent box, cudaStream_t stream) {
    KG_ENTER;
    if (!box.width || !box.height || !box.depth) return cudaSuccess;
    if (box.width > to.pitch || (box.depth > 1 && box.height > to.ysize))
        return fail(cudaErrorInvalidValue);
    return submit(stream, cudaGraphNodeTypeMemset, [=] {
        for (size_t z = 0; z < box.depth; z++)
            KG_TRY(fill(End{nullptr, to, {}}.slice(z), to.pitch, byte, box.width, box.height));
        return cudaSuccess;
    });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent box) {
    return cudaMemset3DAsync(to, byte, box, 0);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
    return copy_box(in_array(to, x, y), in_rows(from, pitch), {width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
    return then_wait(cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, 0));
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
    return copy_box(in_rows(to, pitch), in_array(from, x, y), {width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
    return then_wait(cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, 0));
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t x, size_t y, size_t width,
                                     size_t height, cudaMemcpyKind kind) {
    return copy_box(in_array(to, to_x, to_y), in_array(from, x, y), {width, height, 1}, kind, 0);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from,
                                   size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
    return along_rows(to, x, y, count, [=](End row, size_t done, cudaExtent part) {
        return copy_box(row, in_rows((const char *)from + done, 0), part, kind, stream);
    });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t count,
                              cudaMemcpyKind kind) {
    return then_wait(cudaMemcpyToArrayAsync(to, x, y, from, count, kind, 0));
}

cudaError_t cudaMemcpyFromArrayAsync(void *to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
    return along_rows(from, x, y, count, [=](End row, size_t done, cudaExtent part) {
        return copy_box(in_rows((char *)to + done, 0), row, part, kind, stream);
    });
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                cudaMemcpyKind kind) {
    return then_wait(cudaMemcpyFromArrayAsync(to, from, x, y, count, kind, 0));
}
