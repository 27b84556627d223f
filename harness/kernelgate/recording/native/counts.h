/* The count log, for any library that watches launches. Compile counts.c and support.c into it.
 *
 * Each process writes two files in $KERNELGATE_WATCH/logs. NAME is an array of 64-bit counters,
 * which is mapped, so that counting needs no system call and a killed process loses nothing.
 * NAME.log has JSON lines, which grow with the tests and kernels and not with the launches:
 *
 *     ["process", PID, FOLDER, ARGUMENT...]          this process, and then each ancestor
 *     [KIND, COUNTER, MARK, API, KERNEL, DETAIL]     what the counter with that index counts
 *
 * MARK names the running test: see watch.py. Any thread may call these functions, after a fork too.
 * Without $KERNELGATE_WATCH they do nothing. `api` is "opencl", "cuda" or "llvm".
 */
#pragma once

#include <stdint.h>

/* The library is loaded and will see launches. */
void count_watching(const char *api);
void count_built(const char *api, const char *kernel);
void count_launch(const char *api, const char *kernel, const char *device);
/* Launches may be missed. `why` is a clause for the user. */
void count_problem(const char *api, const char *why);

/* For the recorder. */
void count(const char *kind, uint64_t mark, const char *api, const char *kernel,
           const char *detail);
uint64_t current_mark(void);
/* The name of this process's log, and a hash of its command and those of its ancestors. */
const char *log_name(void);
uint64_t lineage_hash(void);
/* Something could not be written. This removes the file `complete`, which works on a full disk. */
void report_loss(void);
