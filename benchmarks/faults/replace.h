// What each fault is written with. The files beside this one are tables: a fault is a paragraph,
// and its prelude is this header and that paragraph. See docs/benchmarks.md.
//
// REPLACE starts a body for one overload of a built-in, in which `unbroken` is the driver's own.
// Clang prefers an overload with `enable_if`, so a call of any other overload is left alone.
//
// A fault must break the specification. An error inside a function's bound is none, nor is any
// value of a `native_` function, of `mix` outside float, or of a signed sum that overflows.
//
// To close a miss, widen the method that should have found it: a kind of input, a width, an
// address space. Do not add the fault's own input. If a known defect already fails the case, give
// the rest of the function a case that passes, as suites/builtins/math_defects.py does.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define REPLACE(Result, name, parameters, arguments)                                          \
    static Result __attribute__((overloadable)) unbroken parameters { return name arguments; } \
    static Result __attribute__((overloadable, enable_if(1, ""))) name parameters
