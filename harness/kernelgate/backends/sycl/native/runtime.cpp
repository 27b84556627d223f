// The SYCL runtime behind a C interface, for library.py. It holds no kernel, and is compiled once.
//
// Each function returns null, or the text of what went wrong. Texts last until the next call.
#ifndef __SYCL_DEVICE_ONLY__  // Spares the device pass, which has no work here, from sycl.hpp.

#include <algorithm>
#include <sstream>
#include <sycl/sycl.hpp>

namespace {

namespace oneapi = sycl::ext::oneapi::experimental;
namespace about = sycl::info::device;
using Bundle = sycl::kernel_bundle<sycl::bundle_state::executable>;

// `Slot` in library.py mirrors this.
struct Slot {
    enum : size_t { BUFFER, LOCAL, VALUE } kind;
    void *data;
    size_t size;
};

std::string text;

template <class Action> const char *attempt(Action action) {
    try {
        action();
        return nullptr;
    } catch (const std::exception &error) {
        return (text = error.what()).c_str();
    }
}

bool has(const std::vector<sycl::info::fp_config> &all, sycl::info::fp_config wanted) {
    return std::find(all.begin(), all.end(), wanted) != all.end();
}

// One `key=value` a line.
std::string describe(sycl::device device) {
    using sycl::aspect;
    using sycl::info::fp_config;
    const auto single = device.get_info<about::single_fp_config>();
    const auto extent = device.get_info<about::max_work_item_sizes<3>>();
    std::ostringstream out;
    auto put = [&](const char *key, auto value) { out << key << '=' << value << '\n'; };
    put("name", device.get_info<about::name>());
    put("vendor", device.get_info<about::vendor>());
    put("driver", device.get_info<about::driver_version>());
    put("platform", device.get_platform().get_info<sycl::info::platform::name>());
    put("backend", device.get_backend());
    put("max_group_size", device.get_info<about::max_work_group_size>());
    put("local_memory", device.get_info<about::local_mem_size>());
    put("max_allocation", device.get_info<about::max_mem_alloc_size>());
    put("compute_units", device.get_info<about::max_compute_units>());
    put("denormals", has(single, fp_config::denorm));
    put("half_denormals", device.has(aspect::fp16) &&
                              has(device.get_info<about::half_fp_config>(), fp_config::denorm));
    put("exact_divide_sqrt", has(single, fp_config::correctly_rounded_divide_sqrt));
    put("spirv", device.ext_oneapi_can_build(oneapi::source_language::spirv));
    out << "max_local_size=" << extent[2] << ' ' << extent[1] << ' ' << extent[0] << "\naspects=";
#define ASPECT(name) out << (device.has(aspect::name) ? #name " " : "");
    ASPECT(cpu) ASPECT(gpu) ASPECT(accelerator) ASPECT(emulated) ASPECT(fp16) ASPECT(fp64)
    ASPECT(atomic64) ASPECT(usm_device_allocations) ASPECT(usm_host_allocations)
    ASPECT(usm_shared_allocations) ASPECT(usm_system_allocations)
    return out.str();
}

// SYCL's last dimension is the fastest, which is OpenCL's first.
template <int N> sycl::nd_range<N> reversed(const size_t *global, const size_t *local) {
    sycl::range<N> whole, group;
    for (int d = 0; d < N; ++d) {
        whole[N - 1 - d] = global[d];
        group[N - 1 - d] = local[d];
    }
    return {whole, group};
}

void bind(sycl::handler &handler, int index, const Slot &slot) {
    switch (slot.kind) {
    case Slot::BUFFER:
        return handler.set_arg(index, static_cast<char *>(slot.data));
    case Slot::LOCAL:
        return handler.set_arg(index, sycl::local_accessor<char>(slot.size, handler));
    case Slot::VALUE:
        return handler.set_arg(index, oneapi::raw_kernel_arg(slot.data, slot.size));
    }
}

void rethrow(sycl::exception_list errors) {
    for (const auto &error : errors) std::rethrow_exception(error);
}

}  // namespace

extern "C" {

const char *kg_count_devices(size_t *count) {
    return attempt([&] { *count = sycl::device::get_devices().size(); });
}

const char *kg_describe(size_t index, const char **description) {
    return attempt([&] {
        *description = (text = describe(sycl::device::get_devices().at(index))).c_str();
    });
}

const char *kg_open(size_t index, sycl::queue **queue) {
    return attempt([&] {
        const sycl::device device = sycl::device::get_devices().at(index);
        *queue = new sycl::queue(sycl::context(device), device, rethrow,
                                 sycl::property::queue::in_order());
    });
}

const char *kg_allocate(sycl::queue *queue, size_t alignment, size_t size, void **memory) {
    return attempt([&] {
        *memory = sycl::aligned_alloc_device(alignment, size, *queue);
        if (!*memory) throw std::runtime_error("the device has no such memory to give");
    });
}

const char *kg_free(sycl::queue *queue, void *memory) {
    return attempt([&] { sycl::free(memory, *queue); });
}

const char *kg_copy(sycl::queue *queue, void *to, const void *from, size_t size) {
    return attempt([&] { queue->memcpy(to, from, size).wait_and_throw(); });
}

const char *kg_load(sycl::queue *queue, const std::byte *spirv, size_t size, const char *options,
                    Bundle **bundle) {
    return attempt([&] {
        auto source = oneapi::create_kernel_bundle_from_source(
            queue->get_context(), oneapi::source_language::spirv,
            std::vector<std::byte>(spirv, spirv + size));
        *bundle = new Bundle(
            oneapi::build(source, oneapi::properties{oneapi::build_options{options}}));
    });
}

const char *kg_unload(Bundle *bundle) {
    return attempt([&] { delete bundle; });
}

const char *kg_group_limit(sycl::queue *queue, Bundle *bundle, const char *name, size_t *limit) {
    return attempt([&] {
        using size = sycl::info::kernel_device_specific::work_group_size;
        *limit = bundle->ext_oneapi_get_kernel(name).get_info<size>(queue->get_device());
    });
}

const char *kg_launch(sycl::queue *queue, Bundle *bundle, const char *name, const Slot *slots,
                      size_t count, size_t dimensions, const size_t *global, const size_t *local) {
    return attempt([&] {
        const sycl::kernel kernel = bundle->ext_oneapi_get_kernel(name);
        queue->submit([&](sycl::handler &handler) {
            for (size_t i = 0; i < count; ++i) bind(handler, i, slots[i]);
            if (dimensions == 1) handler.parallel_for(reversed<1>(global, local), kernel);
            if (dimensions == 2) handler.parallel_for(reversed<2>(global, local), kernel);
            if (dimensions == 3) handler.parallel_for(reversed<3>(global, local), kernel);
        });
        queue->wait_and_throw();
    });
}

}  // extern "C"

#endif
