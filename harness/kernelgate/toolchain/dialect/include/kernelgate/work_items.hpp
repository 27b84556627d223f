// Work-item functions, barriers, fences and group-wide copies.
#pragma once
#include <kernelgate/traits.hpp>

namespace kg {

inline uint get_work_dim() { return platform::work_dim(); }
inline size_t get_local_id(uint d) { return d < 3 ? platform::local_id(d) : 0; }
inline size_t get_group_id(uint d) { return d < 3 ? platform::group_id(d) : 0; }
inline size_t get_local_size(uint d) { return d < 3 ? platform::local_size(d) : 1; }
inline size_t get_num_groups(uint d) { return d < 3 ? platform::num_groups(d) : 1; }
inline size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
inline size_t get_global_offset(uint d) { return d < 3 ? platform::global_offset(d) : 0; }
inline size_t get_global_id(uint d) {
    return get_group_id(d) * get_local_size(d) + get_local_id(d) + get_global_offset(d);
}

using cl_mem_fence_flags = uint;

// The translator adds the file and line.
inline void barrier(const char *file, int line, cl_mem_fence_flags flags) {
    platform::barrier(file, line, flags);
}
inline void mem_fence(cl_mem_fence_flags flags) { platform::fence(flags); }
inline void read_mem_fence(cl_mem_fence_flags flags) { platform::fence(flags); }
inline void write_mem_fence(cl_mem_fence_flags flags) { platform::fence(flags); }

// Each work-item copies its share at once, so waiting is a barrier and an event holds nothing.
using event_t = int;

namespace detail {
template <class T>
void copy_share(T *to, size_t to_stride, const T *from, size_t from_stride, size_t count) {
    const size_t width = get_local_size(0), height = get_local_size(1);
    const size_t first = (get_local_id(2) * height + get_local_id(1)) * width + get_local_id(0);
    for (size_t i = first; i < count; i += width * height * get_local_size(2))
        to[i * to_stride] = from[i * from_stride];
}
}  // namespace detail

template <class T>
event_t async_work_group_copy(T *to, const T *from, size_t count, event_t event) {
    return detail::copy_share(to, 1, from, 1, count), event;
}
inline void wait_group_events(const char *file, int line, int, event_t *) {
    platform::barrier(file, line, ~0u);
}
template <class T> void prefetch(const T *, size_t) {}

}  // namespace kg
