// What the rewrites of repairs.py name.
#pragma once

namespace kg::cuda {

// Every `extern __shared__` array is this one.
extern __shared__ char dynamic_shared[];

// It stands for a call that cannot be made.
template <class Result> __device__ Result refuse(const char *why, Place at = {}) { fail(why, at); }

}  // namespace kg::cuda
