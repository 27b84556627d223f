// Findings on their way to explain.py, which words them.
#pragma once

#include <cstdint>
#include <string>

#include "runtime.hpp"

namespace kg {

// The program's calls that led into the library, innermost first.
struct Trace {
    static constexpr int MOST = 12;
    void *returns[MOST];
    int count;
    // An address in the function of the API that the program called.
    void *entry;

    static Trace here();
    // For a signal's handler: from the instruction that faulted.
    static Trace from(void *instruction);
    const char *function() const;
};

// A JSON object.
class Json {
  public:
    Json &text(const char *key, const char *value);
    Json &number(const char *key, uint64_t value);
    Json &bytes(const char *key, const void *data, size_t size);
    Json &trace(const char *key, const Trace &value);
    Json &object(const char *key, const Json &value);
    std::string whole() const { return "{" + members + "}"; }

  private:
    Json &add(const char *key, const std::string &value);
    std::string members;
};

[[gnu::format(printf, 1, 2)]] std::string format(const char *format, ...);

// A finding in host code, at the calls of `at`.
Json host_finding(const char *kind, const std::string &why, const Trace &at = Trace::here());
// Prints the finding. Unless it is only a note, it also goes to the test that has this mark.
void publish(const Json &finding, uint64_t mark, bool is_note = false);
[[noreturn]] void end_with(const Json &finding);
// Ends the program as failed, and runs none of its handlers.
[[noreturn]] void exit_failed();

// errors.cpp

// As `fail`, with what to say if the program does not check the error.
cudaError_t fail(cudaError_t error, Json finding);
// As `fail`, for a call that misuses memory. That is a finding whatever the program does with the error.
cudaError_t misuse(Json finding);
// While this is set, a call's result goes to the code that clang writes for `<<< >>>`, and is dropped.
extern thread_local bool result_is_dropped;
// An error of a kernel, which the next call that waits returns, and every call after that.
void fail_later(cudaError_t error, Json finding);
void clear_errors();
// Publishes the errors that nobody has checked. False if there is none.
bool publish_unchecked();

// results.cpp

// Whether the code at the trace's first address looks at the value that was returned to it.
bool result_is_used(const Trace &trace);

}  // namespace kg
