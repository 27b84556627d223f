// Reads through texture objects, one a thread.

extern "C" __global__ void sample(cudaTextureObject_t image, const float2 *places, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = tex2D<float>(image, places[i].x, places[i].y);
}

extern "C" __global__ void fetch(cudaTextureObject_t row, const int *places, uchar4 *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = tex1Dfetch<uchar4>(row, places[i]);
}
