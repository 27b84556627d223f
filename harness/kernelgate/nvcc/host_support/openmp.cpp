// clang turns OpenMP into calls of LLVM's runtime, and g++'s objects use libgomp. These functions
// run the first on the second, so a program has one team. Tasks, `ordered` and `copyprivate` are
// missing, and fail the link.
#include <omp.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

extern "C" {
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
bool GOMP_single_start();
void GOMP_atomic_start();
void GOMP_atomic_end();
void GOMP_critical_start();
void GOMP_critical_end();
void GOMP_critical_name_start(void **lock);
void GOMP_critical_name_end(void **lock);
// clang's lock for the critical sections that have no name.
[[gnu::weak]] extern void *unnamed_lock asm(".gomp_critical_user_.var");
}

namespace {

using Wide = __int128;
constexpr int MOST_SHARED = 128;

struct Region {
    void (*body)(int *, int *, ...);
    void *shared[MOST_SHARED];
};

// What is left of a loop for this thread. Chunks go round the team, whatever the schedule.
struct Chunks {
    Wide next, last, size, stride;
};

thread_local unsigned requested_threads;
thread_local Chunks chunks;

// The body reads only the arguments that it has.
template <size_t... each> void call(const Region &region, std::index_sequence<each...>) {
    int thread = omp_get_thread_num();
    region.body(&thread, &thread, region.shared[each]...);
}

void run(void *region) {
    const Chunks outer = chunks;
    call(*static_cast<Region *>(region), std::make_index_sequence<MOST_SHARED>());
    chunks = outer;
}

// clang numbers the rounds of every loop upwards, in steps of one.
template <class T, class Step>
void share(int schedule, int *has_last, T *first, T *last, Step *stride, Step chunk) {
    constexpr int CHUNKED = 33, MODIFIERS = 3 << 29;
    const Wide count = Wide(*last) - *first + 1, team = omp_get_num_threads();
    const Wide thread = omp_get_thread_num();
    if ((schedule & ~MODIFIERS) == CHUNKED) {
        const Wide size = std::clamp<Wide>(chunk, 1, std::max<Wide>(count, 1));
        *has_last = (count - 1) / size % team == thread;
        *first += size * thread;
        *last = *first + size - 1;
        *stride = size * team;
        return;
    }
    const Wide size = count / team + (thread < count % team);
    const Wide before = count / team * thread + std::min(thread, count % team);
    *has_last = size && before + size == count;
    *first += before;
    *last = *first + size - 1;
    *stride = count;
}

void start_chunks(Wide first, Wide last, Wide size) {
    size = std::max<Wide>(size, 1);
    chunks = {first + size * omp_get_thread_num(), last, size, size * omp_get_num_threads()};
}

template <class T, class Step> bool next_chunk(int *has_last, T *first, T *last, Step *step) {
    if (chunks.next > chunks.last) return false;
    *first = chunks.next;
    *last = std::min(chunks.next + chunks.size - 1, chunks.last);
    *step = 1;
    *has_last = *last == chunks.last;
    chunks.next += chunks.stride;
    return true;
}

}  // namespace

// Each takes a source location first, and most a thread's number next.
extern "C" {

int __kmpc_global_thread_num(void *) { return omp_get_thread_num(); }
void __kmpc_push_num_threads(void *, int, int threads) { requested_threads = threads; }
void __kmpc_push_proc_bind(void *, int, int) {}

void __kmpc_fork_call(void *, int count, void (*body)(int *, int *, ...), ...) {
    if (count > MOST_SHARED) {
        std::fprintf(stderr, "kernelgate: an OpenMP region shares over %d variables\n", MOST_SHARED);
        std::abort();
    }
    Region region{body, {}};
    va_list shared;
    va_start(shared, body);
    for (int each = 0; each < count; ++each) region.shared[each] = va_arg(shared, void *);
    va_end(shared);
    GOMP_parallel(run, &region, std::exchange(requested_threads, 0), 0);
}

// The caller runs the body, as a team of one.
void __kmpc_serialized_parallel(void *, int) {
    requested_threads = 0;
    GOMP_parallel_start([](void *) {}, nullptr, 1);
}
void __kmpc_end_serialized_parallel(void *, int) { GOMP_parallel_end(); }

#define KG_LOOPS(suffix, T, Step)                                                                 \
    void __kmpc_for_static_init_##suffix(void *, int, int schedule, int *has_last, T *first,      \
                                         T *last, Step *stride, Step, Step chunk) {               \
        share(schedule, has_last, first, last, stride, chunk);                                    \
    }                                                                                             \
    void __kmpc_dispatch_init_##suffix(void *, int, int, T first, T last, Step, Step chunk) {     \
        start_chunks(first, last, chunk);                                                         \
    }                                                                                             \
    int __kmpc_dispatch_next_##suffix(void *, int, int *has_last, T *first, T *last, Step *step) { \
        return next_chunk(has_last, first, last, step);                                           \
    }
KG_LOOPS(4, int, int)
KG_LOOPS(4u, unsigned, int)
KG_LOOPS(8, long, long)
KG_LOOPS(8u, unsigned long, long)
void __kmpc_for_static_fini(void *, int) {}
void __kmpc_dispatch_deinit(void *, int) {}

void __kmpc_barrier(void *, int) { GOMP_barrier(); }
void __kmpc_flush(void *) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
int __kmpc_master(void *, int) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(void *, int) {}
int __kmpc_single(void *, int) { return GOMP_single_start(); }
void __kmpc_end_single(void *, int) {}

void __kmpc_critical(void *, int, void **lock) {
    lock == &unnamed_lock ? GOMP_critical_start() : GOMP_critical_name_start(lock);
}
void __kmpc_end_critical(void *, int, void **lock) {
    lock == &unnamed_lock ? GOMP_critical_end() : GOMP_critical_name_end(lock);
}

// With 1, each thread adds its own part, and then calls the function that ends the reduction.
int __kmpc_reduce_nowait(...) { return GOMP_atomic_start(), 1; }
void __kmpc_end_reduce_nowait(...) { GOMP_atomic_end(); }
int __kmpc_reduce(...) { return GOMP_atomic_start(), 1; }
void __kmpc_end_reduce(...) { GOMP_atomic_end(), GOMP_barrier(); }
}
