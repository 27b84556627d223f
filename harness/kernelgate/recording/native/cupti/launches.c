/* Counts a process's CUDA launches. The driver loads it from $CUDA_INJECTION64_PATH in cuInit.
 *
 * It declares what it uses of CUDA and CUPTI by itself, so that it builds with no toolkit. The
 * tests call it from a stand-in that is compiled against NVIDIA's headers.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../counts.h"

#define API "cuda"
#define LENGTH(array) (sizeof(array) / sizeof *(array))
/* Stands for kernels that a graph does not name, such as those in a conditional node. */
#define UNNAMED "(unnamed)"

enum { DRIVER_DOMAIN = 1, AT_EXIT = 1, ALREADY_SUBSCRIBED = 39 };
enum { KERNEL_NODE = 0, GRAPH_NODE = 4, CONDITIONAL_NODE = 13 };
#define PER_THREAD_STREAM ((void *)2)

/* The start of CUpti_CallbackData. */
typedef struct {
    int site;
    const char *function;
    const void *arguments;
    const int *result;
    const char *kernel;
} Call;

/* The starts of the calls' arguments. */
typedef struct { void *function; unsigned sizes[7]; void *stream; } KernelLaunch;
typedef struct { unsigned sizes[7]; void *stream; } LaunchConfig;
typedef struct { void *function; int width, height; void *stream; } GridLaunch;
typedef struct { void *executable, *stream; } GraphLaunch;
typedef struct { void **executable, *graph; } Instantiation;
typedef struct { void *executable, *graph; } Update;
/* CUDA_KERNEL_NODE_PARAMS_v2 */
typedef struct {
    void *function;
    unsigned sizes[7];
    void *arguments, *extra, *kernel, *context;
} KernelNode;

typedef enum { KERNEL, CONFIGURED, GRID, UNCAPTURED, GRAPH, INSTANTIATE, UPDATE, DESTROY } Form;

/* By CUPTI's callback id. In a call that ends in _ptsz, stream 0 is the thread's own. */
static const struct Watched { uint32_t id; Form form; int per_thread; } WATCHED[] = {
    {307, KERNEL, 0},      {442, KERNEL, 1},      /* cuLaunchKernel */
    {652, CONFIGURED, 0},  {653, CONFIGURED, 1},  /* cuLaunchKernelEx */
    {477, KERNEL, 0},      {478, KERNEL, 1},      /* cuLaunchCooperativeKernel */
    {480, UNCAPTURED, 0},                         /* cuLaunchCooperativeKernelMultiDevice */
    {115, UNCAPTURED, 0},  {116, UNCAPTURED, 0},  /* cuLaunch, cuLaunchGrid */
    {117, GRID, 0},                               /* cuLaunchGridAsync */
    {514, GRAPH, 0},       {515, GRAPH, 1},       /* cuGraphLaunch */
    {513, INSTANTIATE, 0}, {578, INSTANTIATE, 0}, /* cuGraphInstantiate and its _v2 */
    {643, INSTANTIATE, 0},                        /* cuGraphInstantiateWithFlags */
    {656, INSTANTIATE, 0}, {657, INSTANTIATE, 1}, /* cuGraphInstantiateWithParams */
    {561, UPDATE, 0},      {696, UPDATE, 0},      /* cuGraphExecUpdate and its _v2 */
    {516, DESTROY, 0},                            /* cuGraphExecDestroy */
};

static struct {
    int (*current_device)(int *);
    int (*device_name)(char *, int, int);
    int (*is_capturing)(void *, int *);
    int (*nodes)(void *, void **, size_t *);
    int (*node_type)(void *, int *);
    int (*child_graph)(void *, void **);
    int (*kernel_node)(void *, KernelNode *);
    /* These two are null before CUDA 12.3. */
    int (*function_name)(const char **, void *);
    int (*kernel_name)(const char **, void *);
} driver;

/* An executable graph cannot be asked for its kernels, so they are noted when it is made. */
typedef struct Graph {
    struct Graph *next;
    void *executable;
    char *names; /* Each ends in a zero byte. */
    size_t size;
} Graph;

static Graph *graphs;
static pthread_mutex_t graphs_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *device_name(void) {
    static __thread int named = -1;
    static __thread char name[256];
    int device = 0;
    driver.current_device(&device);
    if (device != named && !driver.device_name(name, sizeof name, device)) named = device;
    return name;
}

static const char *name_of_node(void *node) {
    KernelNode launch = {0};
    const char *name = NULL;
    if (driver.kernel_node(node, &launch)) return UNNAMED;
    if (launch.function && driver.function_name) driver.function_name(&name, launch.function);
    if (!name && launch.kernel && driver.kernel_name) driver.kernel_name(&name, launch.kernel);
    return name ? name : UNNAMED;
}

static void list_kernels(void *graph, FILE *names) {
    size_t size = 0;
    int failed = driver.nodes(graph, NULL, &size);
    if (!failed && !size) return;
    void **nodes = calloc(size, sizeof *nodes);
    failed = failed || !nodes || driver.nodes(graph, nodes, &size);
    if (failed) count_problem(API, "the kernels of a CUDA graph could not be listed");
    for (size_t i = 0; !failed && i < size; i++) {
        int type = -1;
        void *child;
        driver.node_type(nodes[i], &type);
        if (type == KERNEL_NODE || type == CONDITIONAL_NODE)
            fprintf(names, "%s%c", type == KERNEL_NODE ? name_of_node(nodes[i]) : UNNAMED, 0);
        else if (type == GRAPH_NODE && !driver.child_graph(nodes[i], &child))
            list_kernels(child, names);
    }
    free(nodes);
}

/* Call it with the lock held. It gives the end of the list for an unknown graph. */
static Graph **link_to(void *executable) {
    Graph **link = &graphs;
    while (*link && (*link)->executable != executable) link = &(*link)->next;
    return link;
}

static void forget_graph(void *executable) {
    pthread_mutex_lock(&graphs_lock);
    Graph **link = link_to(executable), *found = *link;
    if (found) {
        *link = found->next;
        free(found->names);
        free(found);
    }
    pthread_mutex_unlock(&graphs_lock);
}

static void note_graph(void *executable, void *graph) {
    forget_graph(executable);
    Graph *noted = calloc(1, sizeof *noted);
    FILE *names = noted ? open_memstream(&noted->names, &noted->size) : NULL;
    if (!names) {
        free(noted);
        return;
    }
    list_kernels(graph, names);
    fclose(names);
    noted->executable = executable;
    pthread_mutex_lock(&graphs_lock);
    noted->next = graphs;
    graphs = noted;
    pthread_mutex_unlock(&graphs_lock);
}

static void count_graph(void *executable) {
    const char *device = device_name();
    pthread_mutex_lock(&graphs_lock);
    const Graph *graph = *link_to(executable);
    if (!graph) count_launch(API, UNNAMED, device);
    for (size_t at = 0; graph && at < graph->size; at += strlen(graph->names + at) + 1)
        count_launch(API, graph->names + at, device);
    pthread_mutex_unlock(&graphs_lock);
}

static int was_captured(const struct Watched *watched, const void *arguments) {
    void *stream;
    switch (watched->form) {
    case KERNEL: stream = ((const KernelLaunch *)arguments)->stream; break;
    case CONFIGURED: stream = (*(const LaunchConfig *const *)arguments)->stream; break;
    case GRID: stream = ((const GridLaunch *)arguments)->stream; break;
    case GRAPH: stream = ((const GraphLaunch *)arguments)->stream; break;
    default: return 0;
    }
    if (!stream && watched->per_thread) stream = PER_THREAD_STREAM;
    int status = 0; /* The legacy stream cannot be captured. */
    return stream && !driver.is_capturing(stream, &status) && status;
}

static void on_call(void *unused, int domain, uint32_t id, const Call *call) {
    (void)unused;
    if (domain != DRIVER_DOMAIN || call->site != AT_EXIT || *call->result) return;
    const struct Watched *watched = WATCHED;
    while (watched->id != id)
        if (++watched == WATCHED + LENGTH(WATCHED)) return;
    if (was_captured(watched, call->arguments)) return;
    const Instantiation *made = call->arguments;
    const Update *update = call->arguments;
    switch (watched->form) {
    case INSTANTIATE: note_graph(*made->executable, made->graph); break;
    case UPDATE: note_graph(update->executable, update->graph); break;
    case DESTROY: forget_graph(*(void *const *)call->arguments); break;
    case GRAPH: count_graph(((const GraphLaunch *)call->arguments)->executable); break;
    default: count_launch(API, call->kernel ? call->kernel : UNNAMED, device_name());
    }
}

static int find_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return 0;
#define FIND(field, name) (*(void **)&driver.field = dlsym(library, name))
    FIND(function_name, "cuFuncGetName");
    FIND(kernel_name, "cuKernelGetName");
    return FIND(current_device, "cuCtxGetDevice") && FIND(device_name, "cuDeviceGetName") &&
           FIND(is_capturing, "cuStreamIsCapturing") && FIND(nodes, "cuGraphGetNodes") &&
           FIND(node_type, "cuGraphNodeGetType") &&
           FIND(child_graph, "cuGraphChildGraphNodeGetGraph") &&
           FIND(kernel_node, "cuGraphKernelNodeGetParams_v2");
}

/* A second copy must not join one that the program has loaded, as PyTorch does. */
static void *find_cupti(void) {
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    const char *path = getenv("KERNELGATE_CUPTI");
    void *library = NULL;
    for (size_t i = 0; !library && i < LENGTH(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
    if (!library && path) library = dlopen(path, RTLD_LAZY);
    for (size_t i = 0; !library && i < LENGTH(names); i++) library = dlopen(names[i], RTLD_LAZY);
    return library;
}

/* Gives the reason why launches cannot be counted, or null. */
static const char *subscribe(void) {
    if (!find_driver()) return "the NVIDIA driver is older than CUDA 12";
    void *cupti = find_cupti(), *subscriber;
    if (!cupti) return "CUPTI is not installed, or does not load: pip install nvidia-cuda-cupti";
    int (*start)(void **, void *, void *) = dlsym(cupti, "cuptiSubscribe");
    int (*enable)(uint32_t, void *, int, uint32_t) = dlsym(cupti, "cuptiEnableCallback");
    int (*describe)(int, const char **) = dlsym(cupti, "cuptiGetResultString");
    if (!start || !enable || !describe) return "the library that was taken for CUPTI is another";
    int error = start(&subscriber, (void *)on_call, NULL);
    if (error == ALREADY_SUBSCRIBED) return "a profiler or a debugger has taken CUPTI";
    for (size_t i = 0; !error && i < LENGTH(WATCHED); i++)
        error = enable(1, subscriber, DRIVER_DOMAIN, WATCHED[i].id);
    if (!error) return NULL;
    static char why[160];
    const char *name = "an unknown error";
    describe(error, &name);
    snprintf(why, sizeof why, "CUPTI refused with %s", name);
    return why;
}

static void start_once(void) {
    const char *why = subscribe();
    if (why) count_problem(API, why);
    else count_watching(API);
}

/* The program runs whether or not it can be watched. */
__attribute__((visibility("default"))) int InitializeInjection(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return 1;
}
