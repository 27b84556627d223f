// For a build that defines KERNELGATE_NOINLINE_MATH: on CUDA and HIP, the lanes of every vector
// call one copy of a math function. It builds several times as fast, and runs more slowly.
#pragma once
#include <kernelgate/math.hpp>

namespace kg::math {
template <class T, int N> constexpr bool never_inlined<vec<T, N>> = true;
}
