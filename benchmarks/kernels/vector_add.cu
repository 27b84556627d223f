// A whole program of the usual first kind, for nvcc.py.
#include <cstdio>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) sum[i] = a[i] + b[i];
}

int main() {
    const int count = 50000;
    const size_t bytes = count * sizeof(float);
    std::vector<float> values(count, 1.5f);
    float *in, *out;
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice);
    add<<<(count + 255) / 256, 256>>>(in, in, out, count);
    cudaMemcpy(values.data(), out, bytes, cudaMemcpyDeviceToHost);
    cudaFree(in);
    cudaFree(out);
    std::printf("%g\n", values.back());
    return values.back() != 3;
}
