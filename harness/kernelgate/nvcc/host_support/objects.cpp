// What the objects of the stand-in call besides the runtime API. host.py writes the calls.
#include <cxxabi.h>

extern "C" {

void **__cudaRegisterFatBinary(void *wrapper);
void __cudaUnregisterFatBinary(void **handle);
[[gnu::visibility("hidden")]] extern char __dso_handle;

// NVIDIA's libcudart cannot run these objects, and a link with it fails by this name.
// Each shared library has its own copy, so that unloading it unregisters its images.
[[gnu::visibility("protected")]] void **link_with_kernelgates_cudart(void ***handle, void *wrapper) {
    if (!*handle) {
        *handle = __cudaRegisterFatBinary(wrapper);
        const auto unregister = [](void *it) { __cudaUnregisterFatBinary(static_cast<void **>(it)); };
        abi::__cxa_atexit(unregister, *handle, &__dso_handle);
    }
    return *handle;
}
}
