#pragma once

#include <vector>

// Adds the values up on the GPU. Throws std::runtime_error if CUDA reports an error.
int sum(const std::vector<int> &values);
