/* check_saxpy KERNEL_FILE COUNT. Like many programs, it takes the first platform that it finds. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST 1000
#define REQUIRE(condition) \
    if (!(condition)) return printf("line %d: %s is false\n", __LINE__, #condition), 1

int main(int argc, char **argv)
{
    static char text[4096];
    REQUIRE(argc == 3);
    FILE *file = fopen(argv[1], "r");
    size_t count = strtoul(argv[2], NULL, 10);
    REQUIRE(file && fread(text, 1, sizeof text - 1, file) && count <= MOST);

    cl_platform_id platform;
    cl_device_id device;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const char *source = text;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "saxpy", NULL);

    /* Small whole numbers, so every result is exact. */
    float a = 2, x[MOST], y[MOST];
    for (size_t i = 0; i < MOST; i++) x[i] = i + 1, y[i] = 1;
    cl_mem xs = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL);
    cl_mem ys = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL);
    clSetKernelArg(kernel, 0, sizeof a, &a);
    clSetKernelArg(kernel, 1, sizeof xs, &xs);
    clSetKernelArg(kernel, 2, sizeof ys, &ys);
    REQUIRE(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    REQUIRE(!clEnqueueReadBuffer(queue, ys, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++) REQUIRE(y[i] == a * x[i] + 1);
    return 0;
}
