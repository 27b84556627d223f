// Copies and fills, and the marks that tell which bytes of device memory have been written.
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "memory.hpp"

namespace kg {
namespace {

// What a byte that was never written reads as, where no mark can follow it: NaN, or -1.
constexpr int POISON = 0xff;

// Bytes from the start of a range.
struct Run {
    size_t first, end;
};

void set_marks(unsigned char *bits, size_t first, size_t end, bool written) {
    const auto set = [&](size_t at) { bits[at / 8] = (bits[at / 8] & ~(1 << at % 8)) | written << at % 8; };
    while (first < end && first % 8) set(first++);
    while (first < end && end % 8) set(--end);
    memset(bits + first / 8, written ? 0xff : 0, (end - first) / 8);
}

// The first byte from `at` on whose mark is not `written`, or `end`.
size_t skip_marks(const unsigned char *bits, size_t at, size_t end, bool written) {
    while (at < end && (bits[at / 8] >> at % 8 & 1) == written)
        at += bits[at / 8] == (written ? 0xff : 0) ? 8 - at % 8 : 1;
    return std::min(at, end);
}

std::vector<Run> unwritten_runs(const void *pointer, size_t size) {
    std::vector<Run> runs;
    const Allocation *found = allocation_at(pointer);
    if (!found || !found->written) return runs;
    const size_t start = static_cast<const char *>(pointer) - found->start, end = start + size;
    for (size_t at = start; (at = skip_marks(found->written, at, end, true)) < end;) {
        const size_t first = std::exchange(at, skip_marks(found->written, at, end, false));
        runs.push_back({first - start, at - start});
    }
    return runs;
}

void mark_unwritten(char *pointer, char *bytes, const std::vector<Run> &runs) {
    if (runs.empty()) return;
    for (const Run &run : runs) memset(bytes + run.first, POISON, run.end - run.first);
    Allocation *found = allocation_at(pointer);
    if (!found || found->kind != Kind::device) return;
    if (!found->written) {
        if (!(found->written = static_cast<unsigned char *>(malloc(found->size / 8 + 16)))) return;
        memset(found->written, 0xff, found->size / 8 + 16);
    }
    const size_t start = pointer - found->start;
    for (const Run &run : runs) set_marks(found->written, start + run.first, start + run.end, false);
}

// A program that counts on a GPU's fresh zeros gets other results here, and must learn why. It is
// no finding, since one that only times a copy is sound. Padding and unused ends get no note.
void note_poison(const void *to, const void *from, size_t size, const std::vector<Run> &runs) {
    static bool noted;
    if (noted || runs.empty() || runs[0].end - runs[0].first < size || is_in_device_range(to)) return;
    noted = true;
    const std::string why = "nothing has written these bytes, so they arrive as 0xff: NaN, or -1";
    const Json memory = described(*allocation_at(from));
    publish(host_finding("copy of uninitialised memory", why).object("memory", memory), 0, true);
}

cudaError_t reach_rows(const void *pointer, size_t pitch, size_t width, size_t height, Side side,
                       Use use, char **bytes) {
    size_t size;
    if (__builtin_mul_overflow(pitch, height - 1, &size) || __builtin_add_overflow(size, width, &size))
        size = SIZE_MAX;
    return reach(pointer, size, side, use, bytes);
}

struct Copy {
    void *to;
    size_t to_pitch;
    const void *from;
    size_t from_pitch, width, height;
    cudaMemcpyKind kind;

    cudaError_t operator()() const { return copy(to, to_pitch, from, from_pitch, width, height, kind); }
};

// The work of a call that has no stream, and so returns a kernel's error.
cudaError_t after_waiting(const Copy &work) {
    KG_ENTER;
    KG_TRY(synchronise());
    return work();
}

cudaError_t in_stream(cudaStream_t stream, const Copy &work) {
    KG_ENTER;
    return submit(stream, cudaGraphNodeTypeMemcpy, work);
}

// `own` is the direction between the host and the symbol.
cudaError_t place_in_symbol(char **place, const void *symbol, size_t offset, size_t size,
                            cudaMemcpyKind kind, cudaMemcpyKind own) {
    KG_ENTER;
    size_t whole;
    KG_TRY(cudaGetSymbolAddress(reinterpret_cast<void **>(place), symbol));
    KG_TRY(cudaGetSymbolSize(&whole, symbol));
    if (kind != own && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
        return fail(cudaErrorInvalidMemcpyDirection);
    *place += offset;
    if (offset <= whole && size <= whole - offset) return cudaSuccess;
    const bool writes = own == cudaMemcpyHostToDevice;
    return misuse(host_finding(writes ? "out-of-bounds write" : "out-of-bounds read",
                               format("it %s %zu bytes from byte %zu, and the variable has %zu",
                                      writes ? "writes" : "reads", size, offset, whole)));
}

}  // namespace

void mark_written(const void *pointer, size_t size) {
    Allocation *found = allocation_at(pointer);
    if (!found || !found->written) return;
    const size_t start = static_cast<const char *>(pointer) - found->start;
    if (size < found->size) return set_marks(found->written, start, start + size, true);
    free(std::exchange(found->written, nullptr));  // Kernels are faster without the marks.
}

void require_written(const void *pointer, size_t size, const char *what) {
    const std::vector<Run> runs = unwritten_runs(pointer, size);
    if (runs.empty()) return;
    const Allocation &found = *allocation_at(pointer);
    const size_t byte = static_cast<const char *>(pointer) - found.start + runs[0].first;
    const std::string why = format("it reads %s, and nothing has written byte %zu", what, byte);
    end_with(host_finding("uninitialised read", why).object("memory", described(found)));
}

cudaError_t copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                 size_t height, cudaMemcpyKind kind) {
    if (unsigned(kind) > cudaMemcpyDefault) return fail(cudaErrorInvalidMemcpyDirection);
    if (!width || !height) return cudaSuccess;
    if (width > to_pitch || width > from_pitch) return fail(cudaErrorInvalidPitchValue);
    const auto side = [=](cudaMemcpyKind across) {
        if (kind == cudaMemcpyDefault) return Side::either;
        return kind == across || kind == cudaMemcpyDeviceToDevice ? Side::device : Side::host;
    };
    char *target, *source;
    KG_TRY(reach_rows(to, to_pitch, width, height, side(cudaMemcpyHostToDevice), Use::write, &target));
    KG_TRY(reach_rows(from, from_pitch, width, height, side(cudaMemcpyDeviceToHost), Use::read, &source));
    if (width == to_pitch && width == from_pitch) width *= std::exchange(height, 1);
    for (size_t row = 0; row < height; ++row) {
        char *place = static_cast<char *>(to) + row * to_pitch;
        const auto runs = unwritten_runs(static_cast<const char *>(from) + row * from_pitch, width);
        if (!row) note_poison(to, from, width, runs);
        memmove(target + row * to_pitch, source + row * from_pitch, width);
        mark_written(place, width);
        mark_unwritten(place, target + row * to_pitch, runs);
    }
    return cudaSuccess;
}

cudaError_t fill(void *to, size_t pitch, int byte, size_t width, size_t height) {
    if (!width || !height) return cudaSuccess;
    if (width > pitch && height > 1) return fail(cudaErrorInvalidValue);
    char *bytes;
    KG_TRY(reach_rows(to, pitch, width, height, Side::device, Use::write, &bytes));
    for (size_t row = 0; row < height; ++row) {
        memset(bytes + row * pitch, byte, width);
        mark_written(static_cast<char *>(to) + row * pitch, width);
    }
    return cudaSuccess;
}

}  // namespace kg

using namespace kg;

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    return after_waiting({to, size, from, size, size, 1, kind});
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return in_stream(stream, {to, size, from, size, size, 1, kind});
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
    return after_waiting({to, to_pitch, from, from_pitch, width, height, kind});
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return in_stream(stream, {to, to_pitch, from, from_pitch, width, height, kind});
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t size, cudaStream_t stream) {
    KG_ENTER;
    if (to_device || from_device) return fail(cudaErrorInvalidDevice);
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size) {
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, size, nullptr);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
    char *to;
    KG_TRY(place_in_symbol(&to, symbol, offset, size, kind, cudaMemcpyHostToDevice));
    return cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    char *to;
    KG_TRY(place_in_symbol(&to, symbol, offset, size, kind, cudaMemcpyHostToDevice));
    return cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
    char *from;
    KG_TRY(place_in_symbol(&from, symbol, offset, size, kind, cudaMemcpyDeviceToHost));
    return cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
    char *from;
    KG_TRY(place_in_symbol(&from, symbol, offset, size, kind, cudaMemcpyDeviceToHost));
    return cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream) {
    KG_ENTER;
    return submit(stream, cudaGraphNodeTypeMemset, [=] { return fill(to, pitch, byte, width, height); });
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height) {
    return cudaMemset2DAsync(to, pitch, byte, width, height, nullptr);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream) {
    return cudaMemset2DAsync(to, size, byte, size, 1, stream);
}

cudaError_t cudaMemset(void *to, int byte, size_t size) {
    return cudaMemsetAsync(to, byte, size, nullptr);
}
