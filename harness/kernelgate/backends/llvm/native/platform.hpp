// What the dialect's built-ins need from the host, and what they share with scheduler.cpp.
#pragma once

#define KG_HOST 1
// One group runs at a time, so a static is the group's. Its symbol is kept and tagged: from that,
// program.py learns how much local memory a kernel has and what to poison.
#define KG_SHARED __attribute__((used, abi_tag("kg_local"))) static
#define KG_CONSTANT const
// To the optimiser, `restrict` would promise that no other work-item writes during a barrier.
#define __restrict
#define __restrict__

#define KG_EXPORT extern "C" __attribute__((visibility("default")))

extern "C" int printf(const char *format, ...);

namespace kg::host {

// `_Range` in scheduler.py mirrors this.
struct Range {
    unsigned long work_dim;
    unsigned long local_size[3];
    unsigned long num_groups[3];
    unsigned long global_offset[3];
};

struct Position {
    Range range;
    unsigned long group_id[3];
    unsigned short local_id[4];  // The fourth pads it to one register.
};

extern __attribute__((visibility("hidden"))) Position position;

using Function = void (*)();

// `KernelEntry` in scheduler.py mirrors this.
struct Kernel {
    Function function;
    void (*call)(Function function, const char *const *arguments);
    const unsigned long *parameter_sizes;
};

#ifdef __clang__
// Arguments arrive as bytes, at any alignment.
template <class T> T load(const char *bytes) {
    alignas(T) char aligned[sizeof(T)];
    __builtin_memcpy(aligned, bytes, sizeof(T));
    return *reinterpret_cast<T *>(aligned);
}

template <class T, T... Index> struct Indices {};

template <class... Parameter> struct Signature {
    static constexpr unsigned long sizes[] = {sizeof(Parameter)..., 0};

    template <int... Index>
    static void apply(Function function, const char *const *arguments, Indices<int, Index...>) {
        reinterpret_cast<void (*)(Parameter...)>(function)(load<Parameter>(arguments[Index])...);
    }

    static void call(Function function, const char *const *arguments) {
        apply(function, arguments, __make_integer_seq<Indices, int, sizeof...(Parameter)>{});
    }
};

template <class... Parameter> Kernel describe(void (*function)(Parameter...)) {
    using Known = Signature<Parameter...>;
    return {reinterpret_cast<Function>(function), Known::call, Known::sizes};
}
#endif

}  // namespace kg::host

namespace kg::platform {

inline unsigned work_dim() { return host::position.range.work_dim; }
inline unsigned long global_offset(unsigned d) { return host::position.range.global_offset[d]; }
inline unsigned long local_id(unsigned d) { return host::position.local_id[d]; }
inline unsigned long group_id(unsigned d) { return host::position.group_id[d]; }
inline unsigned long local_size(unsigned d) { return host::position.range.local_size[d]; }
inline unsigned long num_groups(unsigned d) { return host::position.range.num_groups[d]; }

// The last parameters are OpenCL's fence flags. Only the race check has a use for them.
__attribute__((visibility("hidden"))) void barrier(const char *file, int line, unsigned fences);
__attribute__((visibility("hidden"))) void fence(unsigned spaces);

enum class Space { global, local, own };
// Where a generic pointer points.
__attribute__((visibility("hidden"), pure)) Space space_of(const void *address);

}  // namespace kg::platform
