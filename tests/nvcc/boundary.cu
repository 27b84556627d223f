// The argument picks a scene. A comment at the end of a line names it for test_boundary.py.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__global__ void twice(float *x) {
    x[threadIdx.x] *= 2;  // access
}
__global__ void racy(float *x) {
    x[0] = threadIdx.x;  // race
}
__global__ void looks_back(volatile float *x) {
    (void)x[-2048];  // look back
}
__global__ void gathers(float *x) {
    __shared__ struct { float values[8]; } tile;
    tile.values[threadIdx.x] = x[0];
    x[1] = tile.values[threadIdx.x + int(x[0])];  // gather
}
__global__ void claims(int value) {
    assert(value);  // assert
}
__global__ void diverges() {
    if (threadIdx.x % 2)
        __syncwarp(1);  // mask
}

void *launch_many(void *x) {
    for (int i = 0; i < 2500; ++i) twice<<<1, 1>>>((float *)x + 1);
    return cudaDeviceSynchronize() ? x : nullptr;
}

#define SCENE(name) if (!strcmp(argv[1], name))

cudaError_t kept;

int main(int, char **argv) {
    float host[64] = {1}, *x, *y;
    cudaMalloc(&x, 32 * sizeof *x);  // x
    cudaMalloc(&y, 32 * sizeof *y);  // y
    cudaMemcpy(x, host, 32 * sizeof *x, cudaMemcpyDefault);
    SCENE("host reads device") return x[3] > 5;  // host read
    SCENE("host pointer") twice<<<1, 32>>>(host);  // host pointer
    SCENE("past the end") twice<<<1, 33>>>(x);
    SCENE("before the start") return looks_back<<<1, 1>>>(x), cudaDeviceSynchronize();
    SCENE("shared struct") gathers<<<1, 1>>>(x);
    SCENE("race") racy<<<1, 2>>>(x);
    SCENE("mask") diverges<<<1, 2>>>();
    SCENE("long copy") cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);  // long copy
    SCENE("long fill") {
        cudaError_t kept_but_unread = cudaMemset(x + 1, 0, 32 * sizeof *x);  // long fill
        _exit(0);
    }
    SCENE("carried marks") {
        cudaMemset(y, 0, 5 * sizeof *y);
        cudaMemcpy(x, y, 32 * sizeof *x, cudaMemcpyDeviceToDevice);
        twice<<<1, 5>>>(x);
        twice<<<1, 6>>>(x);  // sixth
    }
    SCENE("bad launch") twice<<<1, 2048>>>(x);  // bad launch
    SCENE("stored") kept = cudaMemset(x, 0, sizeof host), cudaGetLastError();  // stored
    SCENE("cleared") twice<<<1, 2048>>>(x), cudaGetLastError();  // cleared
    SCENE("overwritten") {
        twice<<<1, 2048>>>(x);  // overwritten
        return !cudaSetDevice(9) || cudaGetLastError() != cudaErrorInvalidDevice;
    }
    SCENE("assert") claims<<<1, 1>>>(0), cudaDeviceSynchronize();
    SCENE("unwritten copy") {
        for (int i = 0; i < 2; ++i) cudaMemcpy(host, y, sizeof *y, cudaMemcpyDefault);  // unwritten
        return host[0] == host[0];
    }
    SCENE("handled") {
        void *huge;
        cudaMalloc(&huge, size_t(1) << 60), cudaGetLastError();
        cudaMemset(y, 0, sizeof *y);
        if (cudaMemcpy(host, y, 32 * sizeof *y, cudaMemcpyDeviceToHost) || host[1] == host[1]) return 2;
        twice<<<0, 1>>>(x);
        if (!cudaGetLastError()) return 3;
        const cudaError_t error = cudaMalloc(nullptr, 4);
        usleep(1);
        if (error != cudaErrorInvalidValue) return 4;
        claims<<<1, 1>>>(0);
        return cudaDeviceSynchronize() != cudaErrorAssert || cudaFree(x) != cudaErrorAssert;
    }
    SCENE("threads") {
        for (int i = 0; i < 5000; ++i) cudaMalloc(&y, 100);
        pthread_t threads[4];
        for (pthread_t &each : threads) pthread_create(&each, nullptr, launch_many, x);
        void *failed = nullptr;
        for (pthread_t each : threads)
            if (pthread_join(each, &failed) || failed) return 2;
        twice<<<1, 1>>>(x);
        return cudaMemcpy(host, x, sizeof *x, cudaMemcpyDeviceToHost) || host[0] != 2;
    }
    cudaFree(x);  // free
    SCENE("freed in kernel") twice<<<1, 32>>>(x);
    SCENE("freed in copy") cudaMemcpy(host, x, 4, cudaMemcpyDeviceToHost);  // freed copy
    SCENE("double free") cudaFree(x);  // again
    SCENE("printed") if (cudaError_t error = cudaFree(x)) puts(cudaGetErrorString(error));  // printed
    return 0;
}
