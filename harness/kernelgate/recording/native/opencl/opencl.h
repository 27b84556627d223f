/* The part of OpenCL's ABI that the layer uses, since its headers may not be installed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A platform, device, context, queue, buffer, program, kernel or event. */
typedef void *Handle;
typedef uint64_t Flags;
typedef void (*BuildCallback)(Handle, void *);
typedef void (*EventCallback)(Handle, int, void *);
typedef int (*Query)(Handle, unsigned, size_t, void *, size_t *);

typedef struct {
    unsigned channel_order, channel_type;
} ImageFormat;

typedef struct {
    unsigned type;
    size_t width, height, depth, layers, row_pitch, slice_pitch;
    unsigned mip_levels, samples;
    Handle parent; /* The buffer or image whose memory it shares. */
} ImageDescription;

enum {
    CL_SUCCESS = 0,
    CL_COMPLETE = 0,
    CL_INVALID_VALUE = -30,
    CL_INVALID_OPERATION = -59,
    CL_QUEUE_ON_DEVICE = 1 << 2,
    CL_MEM_READ_WRITE = 1 << 0,
    CL_MEM_HOST_WRITE_ONLY = 1 << 7,
    CL_MEM_HOST_NO_ACCESS = 1 << 9,
    CL_PLATFORM_NAME = 0x0902,
    CL_DEVICE_NAME = 0x102B,
    CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_PLATFORM = 0x1031,
    CL_QUEUE_CONTEXT = 0x1090,
    CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_PROPERTIES = 0x1093,
    CL_MEM_OBJECT_IMAGE2D = 0x10F1,
    CL_MEM_OBJECT_IMAGE3D = 0x10F2,
    CL_MEM_OBJECT_IMAGE2D_ARRAY = 0x10F3,
    CL_MEM_OBJECT_IMAGE1D_ARRAY = 0x10F5,
    CL_MEM_FLAGS = 0x1101,
    CL_MEM_SIZE = 0x1102,
    CL_MEM_OFFSET = 0x1108,
    CL_IMAGE_ELEMENT_SIZE = 0x1111,
    CL_ADDRESS_NONE = 0x1130,
    CL_FILTER_NEAREST = 0x1140,
    CL_SAMPLER_NORMALIZED_COORDS = 0x1152,
    CL_SAMPLER_ADDRESSING_MODE = 0x1153,
    CL_SAMPLER_FILTER_MODE = 0x1154,
    CL_PROGRAM_SOURCE = 0x1164,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_KERNEL_NAMES = 0x1168,
    CL_KERNEL_FUNCTION_NAME = 0x1190,
    CL_KERNEL_NUM_ARGS = 0x1191,
    CL_KERNEL_PROGRAM = 0x1194,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_LAYER_API_VERSION = 0x4240,
    CL_LAYER_NAME = 0x4241,
    CL_LAYER_API_VERSION_100 = 100,
};

/* Each function's place in the dispatch table of cl_khr_icd, its result, name and parameters. */
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(1, int, clGetPlatformInfo, Handle, unsigned, size_t, void *, size_t *)                       \
    X(3, int, clGetDeviceInfo, Handle, unsigned, size_t, void *, size_t *)                         \
    X(9, Handle, clCreateCommandQueue, Handle, Handle, Flags, int *)                               \
    X(10, int, clRetainCommandQueue, Handle)                                                       \
    X(11, int, clReleaseCommandQueue, Handle)                                                      \
    X(12, int, clGetCommandQueueInfo, Handle, unsigned, size_t, void *, size_t *)                  \
    X(14, Handle, clCreateBuffer, Handle, Flags, size_t, void *, int *)                            \
    X(15, Handle, clCreateImage2D, Handle, Flags, const void *, size_t, size_t, size_t, void *,    \
      int *)                                                                                       \
    X(16, Handle, clCreateImage3D, Handle, Flags, const void *, size_t, size_t, size_t, size_t,    \
      size_t, void *, int *)                                                                       \
    X(17, int, clRetainMemObject, Handle)                                                          \
    X(18, int, clReleaseMemObject, Handle)                                                         \
    X(20, int, clGetMemObjectInfo, Handle, unsigned, size_t, void *, size_t *)                     \
    X(21, int, clGetImageInfo, Handle, unsigned, size_t, void *, size_t *)                         \
    X(22, Handle, clCreateSampler, Handle, unsigned, unsigned, unsigned, int *)                    \
    X(23, int, clRetainSampler, Handle)                                                            \
    X(24, int, clReleaseSampler, Handle)                                                           \
    X(25, int, clGetSamplerInfo, Handle, unsigned, size_t, void *, size_t *)                       \
    X(26, Handle, clCreateProgramWithSource, Handle, unsigned, const char **, const size_t *,      \
      int *)                                                                                       \
    X(27, Handle, clCreateProgramWithBinary, Handle, unsigned, const Handle *, const size_t *,     \
      const unsigned char **, int *, int *)                                                        \
    X(30, int, clBuildProgram, Handle, unsigned, const Handle *, const char *, BuildCallback,      \
      void *)                                                                                      \
    X(32, int, clGetProgramInfo, Handle, unsigned, size_t, void *, size_t *)                       \
    X(34, Handle, clCreateKernel, Handle, const char *, int *)                                     \
    X(35, int, clCreateKernelsInProgram, Handle, unsigned, Handle *, unsigned *)                   \
    X(36, int, clRetainKernel, Handle)                                                             \
    X(37, int, clReleaseKernel, Handle)                                                            \
    X(38, int, clSetKernelArg, Handle, unsigned, size_t, const void *)                             \
    X(39, int, clGetKernelInfo, Handle, unsigned, size_t, void *, size_t *)                        \
    X(42, int, clGetEventInfo, Handle, unsigned, size_t, void *, size_t *)                         \
    X(43, int, clRetainEvent, Handle)                                                              \
    X(44, int, clReleaseEvent, Handle)                                                             \
    X(46, int, clFlush, Handle)                                                                    \
    X(48, int, clEnqueueReadBuffer, Handle, Handle, unsigned, size_t, size_t, void *, unsigned,    \
      const Handle *, Handle *)                                                                    \
    X(50, int, clEnqueueCopyBuffer, Handle, Handle, Handle, size_t, size_t, size_t, unsigned,      \
      const Handle *, Handle *)                                                                    \
    X(51, int, clEnqueueReadImage, Handle, Handle, unsigned, const size_t *, const size_t *,       \
      size_t, size_t, void *, unsigned, const Handle *, Handle *)                                  \
    X(54, int, clEnqueueCopyImageToBuffer, Handle, Handle, Handle, const size_t *, const size_t *, \
      size_t, unsigned, const Handle *, Handle *)                                                  \
    X(59, int, clEnqueueNDRangeKernel, Handle, Handle, unsigned, const size_t *, const size_t *,   \
      const size_t *, unsigned, const Handle *, Handle *)                                          \
    X(60, int, clEnqueueTask, Handle, Handle, unsigned, const Handle *, Handle *)                  \
    X(81, int, clSetEventCallback, Handle, int, EventCallback, void *)                             \
    X(82, Handle, clCreateSubBuffer, Handle, Flags, unsigned, const void *, int *)                 \
    X(84, Handle, clCreateUserEvent, Handle, int *)                                                \
    X(85, int, clSetUserEventStatus, Handle, int)                                                  \
    X(96, Handle, clCreateImage, Handle, Flags, const void *, const void *, void *, int *)         \
    X(97, Handle, clCreateProgramWithBuiltInKernels, Handle, unsigned, const Handle *,             \
      const char *, int *)                                                                         \
    X(98, int, clCompileProgram, Handle, unsigned, const Handle *, const char *, unsigned,         \
      const Handle *, const char **, BuildCallback, void *)                                        \
    X(99, Handle, clLinkProgram, Handle, unsigned, const Handle *, const char *, unsigned,         \
      const Handle *, BuildCallback, void *, int *)                                                \
    X(105, int, clEnqueueMarkerWithWaitList, Handle, unsigned, const Handle *, Handle *)           \
    X(123, Handle, clCreateCommandQueueWithProperties, Handle, Handle, const Flags *, int *)       \
    X(124, Handle, clCreatePipe, Handle, Flags, unsigned, unsigned, const void *, int *)           \
    X(133, Handle, clCreateSamplerWithProperties, Handle, const Flags *, int *)                    \
    X(134, int, clSetKernelArgSVMPointer, Handle, unsigned, const void *)                          \
    X(135, int, clSetKernelExecInfo, Handle, unsigned, size_t, const void *)                       \
    X(137, Handle, clCloneKernel, Handle, int *)                                                   \
    X(138, Handle, clCreateProgramWithIL, Handle, const void *, size_t, int *)                     \
    X(146, Handle, clCreateBufferWithProperties, Handle, const Flags *, Flags, size_t, void *,     \
      int *)                                                                                       \
    X(147, Handle, clCreateImageWithProperties, Handle, const Flags *, Flags, const void *,        \
      const void *, void *, int *)

enum { DISPATCH_SIZE = 149 };

#define AS_PLACE(place, result, name, ...) PLACE_OF_##name = place,
enum { OPENCL_FUNCTIONS(AS_PLACE) };

/* The functions below the layer: the next layer's, or the driver's. */
#define AS_MEMBER(place, result, name, ...) result (*name)(__VA_ARGS__);
extern struct Functions {
    OPENCL_FUNCTIONS(AS_MEMBER)
} next;

/* The functions that the layer offers. The loader passes by each one that is null. */
extern void *dispatch[DISPATCH_SIZE];

/* The conditional makes the compiler compare the two types. */
#define INTERCEPT(name, function) (dispatch[PLACE_OF_##name] = (void *)(1 ? function : next.name))

/* A property that is text, for the caller to free. Empty if the driver refuses. */
char *query_text(Query query, Handle object, unsigned property);
Handle query_handle(Query query, Handle object, unsigned property);
