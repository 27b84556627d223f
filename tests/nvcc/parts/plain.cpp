#include <cuda_runtime.h>

#include "parts.h"

int from_gcc() {
    int devices = 0;
    cudaGetDeviceCount(&devices);
    return devices;
}
