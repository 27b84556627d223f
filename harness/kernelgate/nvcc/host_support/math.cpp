// The functions of CUDA's math library that host code may call too, such as rsqrtf and erfinv.
#include <cuda_on_host/numerics.cpp>
