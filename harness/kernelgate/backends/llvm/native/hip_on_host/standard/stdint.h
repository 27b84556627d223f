#pragma once
#include <cuda_on_host/include/stdint.h>
