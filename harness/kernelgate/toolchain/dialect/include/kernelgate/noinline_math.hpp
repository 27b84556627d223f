// For a build that defines KERNELGATE_NOINLINE_MATH: a vector's lanes call one copy of a function.
//
// A GPU's compiler otherwise inlines the function for each lane, which can take it ten times as
// long. Calls are not the default, because they can halve the speed of the kernel.
#pragma once
#include <kernelgate/math.hpp>

namespace kg::math {

template <class T, int N> constexpr bool calls_one_copy<vec<T, N>> = true;

}  // namespace kg::math
