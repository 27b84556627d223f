// Allocates memory, and keeps the host away from the device's.
//
// Device memory is one mapping. Between launches it is parked at another address, so the program's
// pointers lead nowhere. Linux moves it by a page table's entry for each GiB, whatever it holds.
#include "memory.hpp"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

namespace kg {

using host::memory::PAGE;

const char *selected_base;

namespace {

// Far from where Linux and the sanitizers put anything, so that no one takes the empty half.
char *const DEVICE = reinterpret_cast<char *>(0x2000'0000'0000);
constexpr size_t GIB = 1 << 30, PITCH = 512;
// Before the first allocation. A stencil may read the row above it and drop the value, which a GPU
// lets pass, and so must a target without the check of bounds.
constexpr size_t MARGIN = 2 << 20;
// How many freed allocations are remembered, and keep their addresses from being used again.
constexpr size_t QUARANTINE = 8192;
// From this size on, the race check's table of pages is kept from one launch to the next.
constexpr size_t LARGE = 1 << 18;
constexpr int ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// It is never destroyed, since a program's destructors may call the API.
auto &allocations = *new std::map<const char *, Allocation>;
char *quarantine[QUARANTINE];
size_t frees, device_size, next_offset = MARGIN, bytes_in_use;
struct sigaction earlier_action;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
// An empty page follows each allocation.
size_t room_for(size_t size) { return round_up(size, PAGE) + PAGE; }
bool is_owned(Kind kind) { return kind <= Kind::pinned; }
bool is_managed(Kind kind) { return kind == Kind::managed || kind == Kind::managed_variable; }
bool is_on_host(Kind kind) { return kind == Kind::pinned || kind == Kind::registered; }

Json finding_on(const Allocation *allocation, const char *kind, const std::string &why,
                const Trace &at = Trace::here()) {
    Json finding = host_finding(kind, why, at);
    return allocation ? finding.object("memory", described(*allocation)) : finding;
}

void on_fault(int number, siginfo_t *information, void *context) {
    const char *address = static_cast<char *>(information->si_addr);
    if (information->si_code > 0) {
        const Lock lock;
        const Allocation *found = allocation_at(address);
        const bool on_device = is_in_device_range(address);
        if (on_device || (found && found->freed)) {
            const greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
            const bool writes = registers[REG_ERR] & 2;
            const std::string where = found ? format(", at byte %td", address - found->start) : "";
            const std::string why = format("host code %s %s memory%s", writes ? "writes" : "reads",
                                           on_device ? "device" : "freed", where.c_str());
            end_with(finding_on(found, on_device ? "device pointer on the host" : "use after free",
                                why, Trace::from((void *)registers[REG_RIP])));
        }
        publish_unchecked();
    }
    if (earlier_action.sa_flags & SA_SIGINFO)
        return earlier_action.sa_sigaction(number, information, context);
    sigaction(number, &earlier_action, nullptr);
    if (information->si_code <= 0) raise(number);  // A fault comes again by itself.
}

void catch_faults() {
    static bool caught;
    if (caught || !target.checks) return;
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    caught = !sigaction(SIGSEGV, &action, &earlier_action);
}

bool map_device() {
    const size_t size = round_up(4 * total_memory(), GIB);
    const int flags = ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (mmap(DEVICE + size, size, PROT_READ | PROT_WRITE, flags, -1, 0) != DEVICE + size) return false;
    madvise(DEVICE + size, size, MADV_DONTDUMP);
    return device_size = size;
}

void move_device(char *from, char *to) {
    if (!device_size || mremap(from, device_size, device_size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to)
        return;
    perror("kernelgate: cannot move device memory");
    exit_failed();
}

// The next gap, going round, so that an address rests for as long as it can.
char *device_room(size_t room) {
    if (!device_size && !map_device()) return nullptr;
    for (int laps = 0; laps < 2;) {
        if (next_offset + room > device_size) next_offset = MARGIN, ++laps;
        char *start = DEVICE + next_offset;
        auto each = allocations.lower_bound(start);
        while (each != allocations.end() && each->first < start + room && each->second.freed)
            each = allocations.erase(each);
        if (each == allocations.end() || each->first >= start + room) return next_offset += room, start;
        next_offset = each->first + room_for(each->second.size) - DEVICE;
    }
    return nullptr;
}

char *host_room(size_t room) {
    void *start = mmap(nullptr, room, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? nullptr : static_cast<char *>(start);
}

Allocation &add(char *start, size_t size, Kind kind, unsigned flags = 0) {
    const int space = kind == Kind::shared ? host::LOCAL : host::GLOBAL;
    Allocation &made = allocations[start] = {{start, size, nullptr, nullptr, space}, kind, false, flags};
    if (!target.checks || kind >= Kind::variable) return made;
    made.made = Trace::here();
    if (size >= LARGE)
        made.pages = static_cast<host::memory::Shadow *>(calloc(size / PAGE + 1, sizeof *made.pages));
    if (kind == Kind::device && target.checks & host::memory::UNINITIALISED)
        made.written = static_cast<unsigned char *>(calloc(size / 8 + 16, 1));
    return made;
}

cudaError_t allocate(void **pointer, size_t size, Kind kind, unsigned flags = 0) {
    if (!pointer) return fail(cudaErrorInvalidValue);
    *pointer = nullptr;
    if (!size) return cudaSuccess;
    const size_t left = total_memory() - (kind == Kind::pinned ? 0 : bytes_in_use);
    const size_t most = std::min(left, target.largest_allocation);
    char *start = size > most            ? nullptr
                  : kind == Kind::device ? device_room(room_for(size))
                                         : host_room(room_for(size));
    if (!start) {
        const std::string why = size > most ? format("it asks for %zu bytes, of %zu", size, most)
                                            : "the process has no room in its address space";
        return fail(cudaErrorMemoryAllocation, host_finding("failed allocation", why));
    }
    catch_faults();
    if (kind != Kind::pinned) bytes_in_use += size;
    *pointer = add(start, size, kind, flags).start;
    return cudaSuccess;
}

void forget(char *start) {
    const auto found = allocations.find(start);
    if (found == allocations.end() || !found->second.freed) return;
    if (found->second.kind != Kind::device) munmap(start, room_for(found->second.size));
    allocations.erase(found);
}

void end(Allocation &allocation) {
    char *start = allocation.start;
    free(allocation.written);
    free(allocation.pages);
    if (!is_owned(allocation.kind)) return void(allocations.erase(start));
    allocation.written = nullptr;
    allocation.pages = nullptr;
    const size_t room = room_for(allocation.size);
    if (allocation.kind == Kind::device) madvise(start + device_size, room, MADV_DONTNEED);
    else mmap(start, room, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0);
    if (allocation.kind != Kind::pinned) bytes_in_use -= allocation.size;
    leave_pool(start);
    if (target.checks) allocation.ended = Trace::here();
    forget(std::exchange(quarantine[frees++ % QUARANTINE], start));
    allocation.freed = true;
}

cudaError_t release(void *pointer, Kind kind, Kind other_kind) {
    if (!pointer) return cudaSuccess;
    Allocation *found = allocation_at(pointer);
    const bool at_start = found && found->start == pointer;
    if (at_start && found->freed) return misuse(finding_on(found, "double free", "it is free already"));
    if (at_start && (found->kind == kind || found->kind == other_kind)) return end(*found), cudaSuccess;
    const std::string why = at_start ? "this function does not free that kind of memory"
                            : found  ? format("the pointer is at byte %td", (char *)pointer - found->start)
                                     : format("CUDA did not allocate %p", pointer);
    return fail(cudaErrorInvalidValue, finding_on(found, "invalid free", why));
}

Allocation *live_at(const void *address) {
    Allocation *found = allocation_at(address);
    return found && !found->freed ? found : nullptr;
}

cudaError_t require_managed(const void *pointer, size_t size) {
    const Allocation *found = live_at(pointer);
    if (!found || !is_managed(found->kind)) return fail(cudaErrorInvalidValue);
    char *bytes;
    return reach(pointer, size, Side::either, Use::read, &bytes);
}

}  // namespace

DeviceAccess::DeviceAccess() { move_device(DEVICE + device_size, DEVICE); }
DeviceAccess::~DeviceAccess() { move_device(DEVICE, DEVICE + device_size); }

// The program needs the other half, and the checks need some.
size_t total_memory() {
    static const size_t total = sysconf(_SC_PHYS_PAGES) / 2 * PAGE;
    return total;
}

bool is_in_device_range(const void *address) {
    return size_t(static_cast<const char *>(address) - DEVICE) < device_size;
}

Allocation *add_variable(char *start, size_t size, Kind kind) { return &add(start, size, kind); }

Allocation *allocation_near(const void *address) {
    auto after = allocations.upper_bound(static_cast<const char *>(address));
    if (after == allocations.begin()) return nullptr;
    Allocation &before = (--after)->second;
    const size_t extent = is_owned(before.kind) ? room_for(before.size) : before.size;
    return size_t(static_cast<const char *>(address) - before.start) < extent ? &before : nullptr;
}

Allocation *allocation_at(const void *address) {
    Allocation *near = allocation_near(address);
    return near && near->has(address) ? near : nullptr;
}

Json described(const Allocation &allocation) {
    const char *const kinds[] = {"device", "managed", "pinned", "registered",
                                 "variable", "managed variable", "shared"};
    Json json;
    json.text("kind", kinds[int(allocation.kind)]);
    json.number("start", uintptr_t(allocation.start)).number("size", allocation.size);
    json.trace("made", allocation.made);
    return allocation.freed ? json.trace("freed", allocation.ended) : json;
}

void select_regions(host::memory::Checking *checking, const char *base, const char *address) {
    static Region *selected[6];
    checking->regions = selected;
    checking->region_count = 0;
    selected_base = base;
    // A pointer into freed memory is bad wherever it leads.
    if (const Allocation *meant = allocation_at(base); meant && meant->freed) return;
    for (const char *each : {base, address}) {
        // One after it, and two before: it may be both one's start and another's end.
        auto at = allocations.upper_bound(each);
        if (at != allocations.end()) ++at;
        for (int i = 0; i < 3 && at != allocations.begin(); ++i)
            if (!(--at)->second.freed) selected[checking->region_count++] = &at->second;
    }
}

void free_everything() {
    for (auto each = allocations.begin(); each != allocations.end();) {
        Allocation &allocation = each->second;
        const char *start = each->first;
        if (!allocation.freed && allocation.kind < Kind::variable) end(allocation);
        each = allocations.upper_bound(start);
    }
}

cudaError_t allocate(void **pointer, size_t size) { return allocate(pointer, size, Kind::device); }
cudaError_t release(void *pointer) { return release(pointer, Kind::device, Kind::managed); }

cudaError_t reach(const void *pointer, size_t size, Side side, Use use, char **bytes) {
    *bytes = const_cast<char *>(static_cast<const char *>(pointer));
    if (!size) return cudaSuccess;
    const Allocation *found = allocation_near(pointer);
    const char *verb = use == Use::read ? "reads" : "writes";
    const auto refuse = [&](const char *kind, const std::string &why) {
        return fail(cudaErrorInvalidValue, finding_on(found, kind, why));
    };
    if (!pointer) return refuse("null pointer", format("it %s %zu bytes at address 0", verb, size));
    if (!found) {
        if (is_in_device_range(pointer))
            return misuse(host_finding("invalid pointer", format("%p is in no allocation", pointer)));
        if (side != Side::device) return cudaSuccess;
        return refuse("host pointer for device memory",
                      format("it %s %p, which CUDA did not allocate", verb, pointer));
    }
    const size_t offset = *bytes - found->start;
    const auto range = [&] { return format("it %s %zu bytes from byte %zu", verb, size, offset); };
    if (found->freed) {
        // CUDA takes this for any other host memory, and has no error for it.
        if (found->kind == Kind::pinned && target.checks)
            end_with(finding_on(found, "use after free", range()));
        return misuse(finding_on(found, "use after free", range()));
    }
    if (offset > found->size || size > found->size - offset)
        return misuse(finding_on(found, use == Use::read ? "out-of-bounds read" : "out-of-bounds write",
                                 range() + format(", and the allocation has %zu", found->size)));
    if (side == Side::host && (found->kind == Kind::device || found->kind == Kind::variable))
        return refuse("device pointer for host memory",
                      format("it %s device memory where its direction says host", verb));
    if (found->kind == Kind::device) *bytes += device_size;
    return cudaSuccess;
}

}  // namespace kg

using namespace kg;

cudaError_t cudaMalloc(void **pointer, size_t size) {
    KG_ENTER;
    return kg::allocate(pointer, size);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    KG_ENTER;
    if (!pitch) return fail(cudaErrorInvalidValue);
    size_t size;
    *pitch = round_up(width, PITCH);
    if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size)) size = SIZE_MAX;
    return kg::allocate(pointer, size);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
    KG_ENTER;
    if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return fail(cudaErrorInvalidValue);
    return allocate(pointer, size, Kind::managed);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags) {
    KG_ENTER;
    if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
        return fail(cudaErrorInvalidValue);
    return allocate(pointer, size, Kind::pinned, flags);
}

cudaError_t cudaMallocHost(void **pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaFree(void *pointer) {
    KG_ENTER;
    KG_TRY(synchronise());
    return release(pointer);
}

cudaError_t cudaFreeHost(void *pointer) {
    KG_ENTER;
    KG_TRY(synchronise());
    return release(pointer, Kind::pinned, Kind::pinned);
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags) {
    KG_ENTER;
    char *start = static_cast<char *>(pointer);
    if (!start || !size || flags > 15 || is_in_device_range(start)) return fail(cudaErrorInvalidValue);
    const auto next = allocations.lower_bound(start);
    const Allocation *found = allocation_at(start);
    if (!found && next != allocations.end() && size_t(next->first - start) < size) found = &next->second;
    if (found)
        return fail(found->kind == Kind::registered ? cudaErrorHostMemoryAlreadyRegistered
                                                    : cudaErrorInvalidValue);
    add(start, size, Kind::registered, flags);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer) {
    KG_ENTER;
    if (pointer && !live_at(pointer)) return fail(cudaErrorHostMemoryNotRegistered);
    return pointer ? release(pointer, Kind::registered, Kind::registered) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags) {
    KG_ENTER;
    const Allocation *found = live_at(host);
    if (!device || flags || !found || !is_on_host(found->kind)) return fail(cudaErrorInvalidValue);
    *device = host;
    return cudaSuccess;
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *host) {
    KG_ENTER;
    const Allocation *found = live_at(host);
    if (!flags || !found || !is_on_host(found->kind)) return fail(cudaErrorInvalidValue);
    *flags = found->flags | cudaHostAllocMapped;  // With unified addresses, all of it is.
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    KG_ENTER;
    if (free) *free = total_memory() - bytes_in_use;
    if (total) *total = total_memory();
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    KG_ENTER;
    if (!attributes) return fail(cudaErrorInvalidValue);
    *attributes = {};
    const Allocation *found = live_at(pointer);
    if (!found) {
        attributes->device = cudaInvalidDeviceId;
        attributes->hostPointer = const_cast<void *>(pointer);
        return cudaSuccess;
    }
    attributes->type = is_on_host(found->kind)        ? cudaMemoryTypeHost
                       : is_managed(found->kind)      ? cudaMemoryTypeManaged
                                                      : cudaMemoryTypeDevice;
    attributes->devicePointer = const_cast<void *>(pointer);
    if (attributes->type != cudaMemoryTypeDevice) attributes->hostPointer = attributes->devicePointer;
    return cudaSuccess;
}

// Managed memory has one home, so advice on where to keep it changes nothing.

#if CUDART_VERSION >= 13000
cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise, cudaMemLocation) {
#else
cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise, int) {
#endif
    KG_ENTER;
    return require_managed(pointer, size);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, cudaMemLocation, unsigned,
                                 cudaStream_t handle) {
#else
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, int, cudaStream_t handle) {
#endif
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    return require_managed(pointer, size);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void *pointer, size_t size, unsigned) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    return require_managed(pointer, size);
}
