/* Stands in for both libcuda and libcupti. Every id, constant and struct is from NVIDIA's headers. */
#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct CUgraphNode_st { CUgraphNodeType type; const char *name; CUgraph child; };
struct CUgraph_st { size_t size; struct CUgraphNode_st nodes[4]; };

#define CAPTURING ((CUstream)0x1000)
#define PLAIN ((CUstream)0x2000)

static CUpti_CallbackFunc subscriber;
static char enabled[CUPTI_DRIVER_TRACE_CBID_SIZE];
static int device, thread_captures;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
    if (getenv("FAKE_TAKEN")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (getenv("FAKE_REFUSES")) return CUPTI_ERROR_NOT_SUPPORTED;
    enabled[id] = on && domain == CUPTI_CB_DOMAIN_DRIVER_API;
    return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    *text = "CUPTI_ERROR_NOT_SUPPORTED";
    return CUPTI_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *out) { return *out = device, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice which) {
    return strcpy(name, which ? "Second GPU" : "First GPU"), CUDA_SUCCESS;
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    int captures = stream == CAPTURING || (stream == CU_STREAM_PER_THREAD && thread_captures);
    *status = captures ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *size) {
    *size = graph->size;
    for (size_t i = 0; nodes && i < *size; i++) nodes[i] = &graph->nodes[i];
    return CUDA_SUCCESS;
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    return *type = node->type, CUDA_SUCCESS;
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) {
    return *graph = node->child, CUDA_SUCCESS;
}
/* A node has a function or a kernel. Here the name decides, and is the handle too. */
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *launch) {
    memset(launch, 0, sizeof *launch);
    if (strcmp(node->name, "nested")) launch->func = (CUfunction)node->name;
    else launch->kern = (CUkernel)node->name;
    return CUDA_SUCCESS;
}
CUresult cuFuncGetName(const char **name, CUfunction f) { return *name = (char *)f, CUDA_SUCCESS; }
CUresult cuKernelGetName(const char **name, CUkernel k) { return *name = (char *)k, CUDA_SUCCESS; }

static void call(CUpti_CallbackId id, const char *kernel, CUresult result, const void *arguments) {
    CUpti_CallbackData data = {
        .functionParams = arguments, .functionReturnValue = &result, .symbolName = kernel};
    for (int leaving = 0; enabled[id] && leaving < 2; leaving++) {
        data.callbackSite = leaving ? CUPTI_API_EXIT : CUPTI_API_ENTER;
        subscriber(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    }
}

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define CALL(name, kernel, ...) call(ID(name), kernel, CUDA_SUCCESS, &(name##_params){__VA_ARGS__})

static void launch_in_each_way(CUstream stream, const char *kernel) {
    CUlaunchConfig config = {.hStream = stream};
    CALL(cuLaunchKernel, kernel, .hStream = stream);
    CALL(cuLaunchKernel_ptsz, kernel, .hStream = stream);
    CALL(cuLaunchKernelEx, kernel, .config = &config);
    CALL(cuLaunchKernelEx_ptsz, kernel, .config = &config);
    CALL(cuLaunchCooperativeKernel, kernel, .hStream = stream);
    CALL(cuLaunchCooperativeKernel_ptsz, kernel, .hStream = stream);
    CALL(cuLaunchGridAsync, kernel, .hStream = stream);
}

static void launch_graph(CUgraphExec graph, CUstream stream) {
    CALL(cuGraphLaunch, NULL, graph, stream);
    CALL(cuGraphLaunch_ptsz, NULL, graph, stream);
}

#define ONE(kernel) &(struct CUgraph_st){1, {{CU_GRAPH_NODE_TYPE_KERNEL, kernel}}}
#define INSTANTIATE(name, graph) \
    (made = (CUgraphExec)((char *)made + 8), CALL(name, NULL, &made, graph), launch_graph(made, PLAIN))

static void use_graphs(void) {
    CUgraphExec made = NULL;
    struct CUgraph_st copies = {1, {{CU_GRAPH_NODE_TYPE_MEMCPY}}};
    struct CUgraph_st mixed = {4, {{CU_GRAPH_NODE_TYPE_KERNEL, "outer"},
                                   {CU_GRAPH_NODE_TYPE_MEMSET},
                                   {CU_GRAPH_NODE_TYPE_CONDITIONAL},
                                   {CU_GRAPH_NODE_TYPE_GRAPH, NULL, ONE("nested")}}};
    INSTANTIATE(cuGraphInstantiateWithFlags, &copies);
    INSTANTIATE(cuGraphInstantiateWithFlags, &mixed);
    launch_graph(made, CAPTURING);
    INSTANTIATE(cuGraphInstantiate, ONE("in_graph"));
    INSTANTIATE(cuGraphInstantiate_v2, ONE("in_graph"));
    INSTANTIATE(cuGraphInstantiateWithParams, ONE("in_graph"));
    INSTANTIATE(cuGraphInstantiateWithParams_ptsz, ONE("in_graph"));
    CALL(cuGraphExecUpdate, NULL, made, ONE("updated"));
    launch_graph(made, PLAIN);
    CALL(cuGraphExecUpdate_v2, NULL, made, ONE("updated_again"));
    launch_graph(made, PLAIN);
    CALL(cuGraphExecDestroy, NULL, made);
}

void run_program(void) {
    void *injected = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    if (!((int (*)(void))dlsym(injected, "InitializeInjection"))()) abort();
    launch_in_each_way(PLAIN, "plain");
    launch_in_each_way(CAPTURING, "captured");
    call(ID(cuLaunchKernel), "refused", CUDA_ERROR_INVALID_VALUE, &(cuLaunchKernel_params){0});
    CALL(cuLaunch, "deprecated", 0);
    CALL(cuLaunchGrid, "deprecated", 0);
    CALL(cuLaunchCooperativeKernelMultiDevice, "deprecated", 0);
    CALL(cuLaunchHostFunc, "host", 0);
    use_graphs();
    thread_captures = 1;
    launch_in_each_way(NULL, "default_stream");
    device = 1;
    CALL(cuLaunchKernel, "elsewhere", 0);
}
