// The meanings of PTX instructions, for the C++ that cuda/ptx/translate.py writes.
//
// An instruction is a function template. Its arguments are its modifiers, as `With<...>`, and then
// its types. What is large or needs the scheduler is in runtime.cpp, which is compiled only once.
#pragma once
#include "registers.hpp"

#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#include "integers.hpp"
#include "floats.hpp"
#include "conversions.hpp"
#include "memory.hpp"
#include "copies.hpp"
#include "warps.hpp"
#include "matrices.hpp"
#pragma clang attribute pop
