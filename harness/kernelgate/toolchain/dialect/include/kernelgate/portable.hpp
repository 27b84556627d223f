// All that a translated kernel can use. The backend's platform header comes first, and defines:
//   KG_HOST, KG_CUDA, KG_HIP or KG_SYCL; KG_SHARED or KG_SHARED_REFERENCE; KG_CONSTANT; ::printf;
//   and in kg::platform work_dim, global_offset, local_id, group_id, local_size, num_groups,
//   barrier and fence.
// Built-ins are templates, so a program pays to compile only those that it calls.
#pragma once

// C allows these: `char c[] = {i}`, `{.b = 1, .a = 2}` and `{[3] = 1}`. OpenCL compilers do not
// warn of unused variables (177 and 550), so -Werror must not refuse them here.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wc99-designator"
#pragma clang diagnostic ignored "-Wreorder-init-list"
#elif defined(__CUDACC_RTC__)
#pragma nv_diag_suppress 68, 177, 550, 2361, 2362, 2363, 2364
#endif

#include <kernelgate/atomics.hpp>
#include <kernelgate/common.hpp>
#include <kernelgate/conversions.hpp>
#include <kernelgate/geometric.hpp>
#include <kernelgate/integer.hpp>
#include <kernelgate/load_store.hpp>
#include <kernelgate/math.hpp>
#include <kernelgate/operators.hpp>
#include <kernelgate/printf.hpp>
#include <kernelgate/relational.hpp>
#include <kernelgate/work_items.hpp>

namespace kg {
// For INFINITY and NAN in predefined.h.
constexpr float kg_infinity = __builtin_bit_cast(float, 0x7f800000);
constexpr float kg_nan = __builtin_bit_cast(float, 0x7fffffff);
}  // namespace kg
