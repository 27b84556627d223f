// printf of scalars and strings.
#pragma once
#include <kernelgate/types.hpp>

namespace kg {

// Returns 0 for success, where C's returns a count.
template <class... Args> int printf(const char *format, Args... arguments) {
    static_assert(((width_of<Args> == 1) && ...),
                  "printf of a vector is not in the portable subset");
    // The unused last argument keeps clang from warning that a lone format may be unsafe.
    return ::printf(format, (either<is_floating<Args>, double, Args>)arguments..., 0) < 0 ? -1 : 0;
}

}  // namespace kg
