// The runtime's two calls that bracket what a profiler records.
#pragma once

#include <driver_types.h>

extern "C" {
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
}
