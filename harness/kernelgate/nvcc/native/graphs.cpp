// Graphs that are captured from streams. One is its work in the order of the calls, which is an
// order that its dependencies allow.
#include <vector>

#include "runtime.hpp"

using namespace kg;

struct CUgraph_st final : Capture {
    cudaStream_t origin;
    std::vector<Work> steps;
    // The memory of a handle is kept, so that a stale one is known.
    bool destroyed = false;

    void add(cudaGraphNodeType, Work work) override { steps.push_back(std::move(work)); }
};

struct CUgraphExec_st {
    std::vector<Work> steps;
    bool destroyed = false;
};

namespace {

template <class Graph> cudaError_t check(const Graph *graph) {
    if (!graph) return fail(cudaErrorInvalidValue);
    if (graph->destroyed) report("use after free", "the graph was destroyed");
    return cudaSuccess;
}

template <class Graph> cudaError_t destroy(Graph *graph) {
    KG_ENTER;
    KG_TRY(check(graph));
    graph->steps = {};
    graph->destroyed = true;
    return cudaSuccess;
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    if (unsigned(mode) > cudaStreamCaptureModeRelaxed) return fail(cudaErrorInvalidValue);
    if (!handle || handle == cudaStreamLegacy) return fail(cudaErrorStreamCaptureUnsupported);
    if (stream->capture) return fail(cudaErrorIllegalState);
    auto *graph = new CUgraph_st;
    graph->origin = handle;
    stream->capture = graph;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus *status) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    if (!status) return fail(cudaErrorInvalidValue);
    *status = !stream->capture               ? cudaStreamCaptureStatusNone
              : stream->capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                             : cudaStreamCaptureStatusActive;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *out) {
    KG_ENTER;
    Stream *stream;
    KG_TRY(find_stream(handle, &stream));
    auto *graph = static_cast<CUgraph_st *>(stream->capture);
    if (!graph) return fail(cudaErrorIllegalState);
    if (graph->origin != handle) return fail(cudaErrorStreamCaptureUnmatched);
    end_capture(graph);
    if (out) *out = graph->invalidated ? nullptr : graph;
    return graph->invalidated ? fail(cudaErrorStreamCaptureInvalidated) : cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long) {
    KG_ENTER;
    KG_TRY(check(graph));
    if (!out) return fail(cudaErrorInvalidValue);
    *out = new CUgraphExec_st{graph->steps};
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph,
                                          unsigned long long flags) {
    return cudaGraphInstantiate(out, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    KG_ENTER;
    KG_TRY(check(graph));
    return submit(stream, cudaGraphNodeTypeGraph, [steps = graph->steps] {
        for (const Work &step : steps) KG_TRY(step());
        return cudaSuccess;
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return destroy(graph); }
