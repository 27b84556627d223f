// Takes what clang's host code registers, and loads a blob of image.py when it is first needed.
#include "modules.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

extern "C" {
#include "counts.h"
#include "support.h"
}

namespace kg {
namespace {

// As clang wraps what `-fcuda-include-gpubinary` names.
struct Wrapper {
    int magic, version;
    const char *blob;
};

// `_HEADER` in image.py.
struct Header {
    char mark[8];
    uint64_t table_size, image_size, details_size;
};

struct Row {
    std::string_view kind;
    size_t first, second;
    std::string_view text;
};

struct Loaded : Module {
    const char *table;
    std::string_view image;
    // Of its lines and branches, if it was built for coverage.
    uint64_t *counts;
    std::map<std::string_view, host::Span> symbols;
    // Each variable's place and first value. That is empty if it is all zeros.
    std::vector<std::pair<host::Span, std::string>> first_values;
};

struct Registered {
    Loaded *module;
    const char *symbol;
    Kernel *kernel;
};

// These are never destroyed, since a program's destructors may call the API.
auto &modules = *new std::vector<Loaded *>;
auto &registered = *new std::map<const void *, Registered>;

[[noreturn]] void refuse(const char *kind, const std::string &why) {
    end_with(host_finding(kind, why, {}));
}

// Takes the next row from a table. False at its end.
bool next_row(const char *&table, Row &row) {
    if (!*table) return false;
    char *rest = const_cast<char *>(strchr(table, ' '));
    row.kind = {table, size_t(rest - table)};
    row.first = strtoul(rest, &rest, 10);
    row.second = strtoul(rest, &rest, 10);
    table = strchr(++rest, '\n') + 1;
    row.text = {rest, size_t(table - 1 - rest)};
    return true;
}

// The table's first two rows spell the settings that it was built for.
void check_settings(const char *table) {
    Row built, as_given;
    next_row(table, built);
    next_row(table, as_given);
    const char *wanted = getenv("KERNELGATE_LLVM");
    if (built.text != target.settings) wanted = target.settings;
    else if (!wanted || !*wanted || built.text == wanted || as_given.text == wanted) return;
    refuse("built for another target",
           "this program's device code was built for " + std::string(built.text) +
               "\nand is run as " + wanted +
               "\ngive each target a build folder of its own, as in `build-{target}`"
               "\nin a run, a program that `kernelgate nvcc` built passes only on its llvm target");
}

void *open_library(std::string_view image) {
    const int file = memfd_create("kernels", MFD_CLOEXEC);
    if (write(file, image.data(), image.size()) != ssize_t(image.size()))
        refuse("cannot load device code", strerror(errno));
    // Device code is linked without libraries, and finds the math functions here.
    dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL);
    // The loader takes a path that it has seen for the library that it has seen, and descriptors
    // are used again. So each load spells the path differently.
    static std::string &padding = *new std::string;
    const std::string path = "/proc/self/fd/" + (padding += "/") + format("%d", file);
    void *library = dlopen(path.c_str(), RTLD_NOW);
    if (!library) refuse("cannot load device code", dlerror());
    close(file);
    return library;
}

void reset_attributes(Kernel &kernel) {
    const size_t most = properties().sharedMemPerBlock;
    kernel.most_dynamic_bytes = most - std::min(most, kernel.static_bytes);
    kernel.carveout = cudaSharedmemCarveoutDefault;
}

// In a file that counts.py describes, if the run measures coverage.
uint64_t *make_counts(uint64_t size, std::string_view description) {
    if (access(watch_path("coverage").text, F_OK)) return new uint64_t[size]();
    Path path = watch_path("coverage/XXXXXX");
    const int file = mkostemp(path.text, O_CLOEXEC);
    std::string content(sizeof size * (1 + size), 0);
    memcpy(content.data(), &size, sizeof size);
    content += description;
    void *mapped = MAP_FAILED;
    if (file >= 0 && write(file, content.data(), content.size()) == ssize_t(content.size()))
        mapped = mmap(nullptr, content.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) refuse("cannot measure coverage", strerror(errno));
    close(file);
    return static_cast<uint64_t *>(mapped) + 1;
}

void load(Loaded &module) {
    if (module.base) return;
    void *library = open_library(module.image);
    link_map *map;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    module.base = reinterpret_cast<char *>(map->l_addr);
    module.run = reinterpret_cast<decltype(module.run)>(dlsym(library, "kg_run"));
    if (void *pointer = dlsym(library, "kg_counts")) *static_cast<uint64_t **>(pointer) = module.counts;
    const auto *entries = static_cast<const host::Kernel *>(dlsym(library, "kg_kernels"));
    // A row has a variable's address, its size and the size of its elements.
    const auto *checked = static_cast<const size_t(*)[3]>(dlsym(library, "kg_variables"));

    Row row;
    for (const char *table = module.table; next_row(table, row);) {
        const host::Span span = {module.base + row.first, row.second};
        if (row.kind == "symbol") {
            module.symbols[row.text] = span;
        } else if (row.kind == "checked") {
            const size_t *variable = checked[row.first];
            if (variable[1])
                add_variable((char *)variable[0], variable[1], row.second ? Kind::shared : Kind::variable);
        } else if (row.kind == "writable") {
            const bool zeros = !*span.start && !memcmp(span.start, span.start + 1, span.size - 1);
            module.first_values.push_back({span, std::string(span.start, zeros ? 0 : span.size)});
        } else if (row.kind == "kernel") {
            const int number = module.kernels.size();
            const int most = std::min<size_t>(row.second ? row.second : SIZE_MAX, target.most_threads);
            module.kernels.push_back(
                {&module, number, std::string(row.text), "", entries + number, row.first, most});
        } else if (row.kind == "local" && module.kernels.empty()) {
            module.shared.push_back(span);
        } else if (row.kind == "local") {
            module.kernels.back().shared.push_back(span);
            module.kernels.back().static_bytes += span.size;
        }
    }
    for (Kernel &kernel : module.kernels) reset_attributes(kernel);
    module.dynamic_shared = add_variable(module.symbols["kg_dynamic_shared"].start, 0, Kind::shared);
}

// Null if the address is not registered.
Registered *look_up(const void *address, host::Span &span) {
    const auto found = registered.find(address);
    if (found == registered.end()) return nullptr;
    Registered &it = found->second;
    load(*it.module);
    const auto symbol = it.module->symbols.find(it.symbol);
    if (symbol == it.module->symbols.end())
        report("missing device code", "host code uses %s, which the device pass did not make", it.symbol);
    span = symbol->second;
    return &it;
}

cudaError_t find_variable(const void *symbol, host::Span &span) {
    if (!look_up(symbol, span))
        return fail(cudaErrorInvalidSymbol,
                    host_finding("failed call", "its symbol is no __device__ or __constant__ variable"));
    if (!allocation_at(span.start)) add_variable(span.start, span.size, Kind::variable);
    return cudaSuccess;
}

void add(void **handle, const void *address, const char *symbol) {
    const Lock lock;
    // An inline function or a template may be in several modules, with one address on the host.
    registered.insert({address, {reinterpret_cast<Loaded *>(handle), symbol}});
}

[[gnu::constructor]] void start_watching() { count_watching("llvm"); }

}  // namespace

cudaError_t find_kernel(const void *function, Kernel **kernel) {
    const auto known = registered.find(function);
    if (known != registered.end() && (*kernel = known->second.kernel)) return cudaSuccess;
    host::Span span;
    if (Registered *found = look_up(function, span))
        for (Kernel &each : found->module->kernels)
            if (reinterpret_cast<char *>(each.entry->function) == span.start) {
                each.symbol = found->symbol;
                *kernel = found->kernel = &each;
                return cudaSuccess;
            }
    return fail(cudaErrorInvalidDeviceFunction);
}

void reset_modules() {
    for (Loaded *module : modules) {
        for (const auto &[span, value] : module->first_values)
            value.empty() ? memset(span.start, 0, span.size) : memcpy(span.start, value.data(), span.size);
        for (Kernel &kernel : module->kernels) reset_attributes(kernel);
    }
}

}  // namespace kg

using namespace kg;

KG_API void **__cudaRegisterFatBinary(const Wrapper *wrapper) {
    const Lock lock;
    Header header;
    memcpy(&header, wrapper->blob, sizeof header);
    if (memcmp(header.mark, "kgimage1", sizeof header.mark))
        refuse("built for another target", "this program has device code from another compiler than "
                                           "Kernelgate's nvcc: build all of it again");
    Loaded *module = new Loaded{};
    module->blob = wrapper->blob;
    module->blob_size = sizeof header + header.table_size + header.image_size + header.details_size;
    module->table = wrapper->blob + sizeof header;
    module->image = {module->table + header.table_size, header.image_size};
    check_settings(module->table);
    Row row;
    for (const char *table = module->table; next_row(table, row);) {
        if (row.kind == "kernel") count_built("llvm", std::string(row.text).c_str());
        if (row.kind == "counters") module->counts = make_counts(row.first, row.text);
    }
    modules.push_back(module);
    return reinterpret_cast<void **>(module);
}

// Registration needs no last step.
KG_API void __cudaRegisterFatBinaryEnd(void **) {}

// A library that is unloaded may leave its addresses to another.
KG_API void __cudaUnregisterFatBinary(void **handle) {
    const Lock lock;
    for (auto each = registered.begin(); each != registered.end();)
        each = each->second.module == reinterpret_cast<Loaded *>(handle) ? registered.erase(each) : ++each;
}

KG_API void __cudaRegisterFunction(void **handle, const void *stub, char *, const char *symbol) {
    add(handle, stub, symbol);
}

KG_API void __cudaRegisterVar(void **handle, const void *shadow, char *, const char *symbol) {
    add(handle, shadow, symbol);
}

// host.py makes host code call this for the address of a `__managed__` variable.
KG_API void *kernelgate_managed_variable(const void *shadow) {
    const Lock lock;
    host::Span span;
    if (find_variable(shadow, span)) refuse("missing device code", "a __managed__ variable is not registered");
    allocation_at(span.start)->kind = Kind::managed_variable;
    return span.start;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    KG_ENTER;
    host::Span span;
    KG_TRY(address ? find_variable(symbol, span) : fail(cudaErrorInvalidValue));
    *address = span.start;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    KG_ENTER;
    host::Span span;
    KG_TRY(size ? find_variable(symbol, span) : fail(cudaErrorInvalidValue));
    *size = span.size;
    return cudaSuccess;
}
