// Has explain.py word a finding, and gives the text to the user and to the running test.
#include "findings.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

extern "C" {
#include "counts.h"
#include "support.h"
// The linker's marks for the ends of this library's code.
[[gnu::visibility("hidden")]] extern char __ehdr_start[], __etext[];
}

namespace kg {
namespace {

constexpr int DEEPEST = 32;

bool is_ours(const void *address) { return address >= __ehdr_start && address < __etext; }

std::string quoted(const char *value) {
    Text text = {};
    text_quote(&text, "", value);
    const std::string result = text.data;
    free(text.data);
    return result;
}

std::string format_list(const char *format, va_list values) {
    char text[1024];
    vsnprintf(text, sizeof text, format, values);
    return text;
}

std::string in_words(const std::string &finding) {
    const int given = memfd_create("finding", MFD_CLOEXEC), made = memfd_create("words", MFD_CLOEXEC);
    const bool sent = pwrite(given, finding.data(), finding.size(), 0) == ssize_t(finding.size());
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, given, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, made, STDOUT_FILENO);
    const char *command[] = {target.python, "-P", "-m", "kernelgate.nvcc.explain", nullptr};
    pid_t child;
    if (sent && !posix_spawn(&child, *command, &files, nullptr, (char **)command, environ))
        while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {}
    posix_spawn_file_actions_destroy(&files);
    std::string words(std::max<off_t>(lseek(made, 0, SEEK_END), 0), ' ');
    if (pread(made, words.data(), words.size(), 0) <= 0)
        words = format("a check failed, and %s could not say more: %.300s\n", target.python,
                       finding.c_str());
    close(given);
    close(made);
    return words;
}

}  // namespace

Trace Trace::here() {
    void *all[DEEPEST];
    const int count = backtrace(all, DEEPEST);
    Trace trace = {};
    int at = 0;
    while (at < count && !is_ours(all[at])) ++at;  // A sanitizer's wrapper of `backtrace`.
    while (at < count && is_ours(all[at])) trace.entry = all[at++];
    while (at < count && trace.count < MOST) trace.returns[trace.count++] = all[at++];
    return trace;
}

Trace Trace::from(void *instruction) {
    void *all[DEEPEST];
    const int count = backtrace(all, DEEPEST);
    // One past it, as a return address would be.
    Trace trace = {{static_cast<char *>(instruction) + 1}, 1};
    int at = 0;
    while (at < count && all[at++] != instruction) {}
    while (at < count && trace.count < MOST) trace.returns[trace.count++] = all[at++];
    return trace;
}

const char *Trace::function() const {
    Dl_info found;
    return entry && dladdr(entry, &found) && found.dli_sname ? found.dli_sname : "";
}

Json &Json::add(const char *key, const std::string &value) {
    members += (members.empty() ? "" : ",") + quoted(key) + ":" + value;
    return *this;
}

Json &Json::text(const char *key, const char *value) { return add(key, quoted(value)); }
Json &Json::number(const char *key, uint64_t value) { return add(key, format("%lu", value)); }
Json &Json::object(const char *key, const Json &value) { return add(key, value.whole()); }

Json &Json::bytes(const char *key, const void *data, size_t size) {
    std::string hex(2 * size + 2, '"');
    for (size_t i = 0; i < 2 * size; ++i)
        hex[i + 1] = "0123456789abcdef"[static_cast<const uint8_t *>(data)[i / 2] >> (~i % 2 * 4) & 15];
    return add(key, hex);
}

Json &Json::trace(const char *key, const Trace &value) {
    std::string frames;
    for (int i = 0; i < value.count; ++i) {
        Dl_info found;
        link_map *file;
        if (!dladdr1(value.returns[i], &found, (void **)&file, RTLD_DL_LINKMAP)) continue;
        const std::string path = *file->l_name ? file->l_name : format("/proc/%d/exe", getpid());
        frames += (frames.empty() ? "[" : ",[") + quoted(path.c_str());
        frames += format(",%lu]", uintptr_t(value.returns[i]) - file->l_addr);
    }
    return object(key, Json().text("function", value.function()).add("frames", "[" + frames + "]"));
}

std::string format(const char *format, ...) {
    va_list values;
    va_start(values, format);
    const std::string text = format_list(format, values);
    va_end(values);
    return text;
}

Json host_finding(const char *kind, const std::string &why, const Trace &at) {
    return Json().text("kind", kind).text("why", why.c_str()).trace("at", at);
}

void publish(const Json &finding, uint64_t mark, bool is_note) {
    fflush(nullptr);
    const std::string words = in_words(finding.whole());
    // A last line with the place is for the run alone.
    const int shown = std::min(words.rfind("\nplace: "), words.size() - 1);
    dprintf(STDERR_FILENO, "kernelgate: %s%.*s\n", is_note ? "note: " : "", shown, words.c_str());
    if (is_note || !*watch_path("findings").text) return;
    mkdir(watch_path("findings").text, 0777);
    static unsigned count;
    const auto file = watch_path("findings/%lu-%d-%06u", mark, getpid(), ++count);
    if (!append_file(file.text, words.data(), words.size())) report_loss();
}

void end_with(const Json &finding) {
    publish_unchecked();  // Such an error is often the cause.
    publish(finding, current_mark());
    exit_failed();
}

void exit_failed() {
    for (;;) syscall(SYS_exit_group, EXIT_FAILURE);
}

void report(const char *kind, const char *why, ...) {
    va_list values;
    va_start(values, why);
    end_with(host_finding(kind, format_list(why, values)));
}

}  // namespace kg
