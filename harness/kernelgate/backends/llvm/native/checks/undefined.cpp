// What code built with clang's undefined-behaviour checks calls when one fails. This stands in for
// clang's own runtime library, which needs libc's headers to build and reports only by printing.
// It follows scheduler.cpp in one translation unit.

extern "C" char *strstr(const char *text, const char *part);

namespace kg::host {
namespace {

// Those parts of a built-in that overflow on the way to its defined result. Operators pass the
// user's own arithmetic on.
bool inside_builtin(const Site &site) {
    if (strstr(site.file, "/cuda_on_host/")) return true;
    return strstr(site.file, "/include/kernelgate/") && !strstr(site.file, "/operators.hpp");
}

[[noreturn]] void report(const char *check, const Site *site, unsigned long left,
                         unsigned long right) {
    Finding &finding = launch->finding;
    finding.check = check;
    finding.site = site;
    finding.operands[0] = left;
    finding.operands[1] = right;
    note_callers(static_cast<void **>(__builtin_frame_address(0)), 0);
    abandon();
}

}  // namespace

extern "C" {

// After a return, the operation wraps.
#define KG_OVERFLOW(name, sign)                                                              \
    void __ubsan_handle_##name##_overflow(Site *site, unsigned long a, unsigned long b) {    \
        if (!inside_builtin(*site)) report(sign, site, a, b);                                \
    }
KG_OVERFLOW(add, "+") KG_OVERFLOW(sub, "-") KG_OVERFLOW(mul, "*")
#undef KG_OVERFLOW

void __ubsan_handle_negate_overflow(Site *site, unsigned long a) {
    if (!inside_builtin(*site)) report("-", site, 0, a);
}
void __ubsan_handle_divrem_overflow(Site *site, unsigned long a, unsigned long b) {
    report("/", site, a, b);
}
void __ubsan_handle_shift_out_of_bounds(Site *site, unsigned long a, unsigned long b) {
    report("shift", site, a, b);
}
void __ubsan_handle_out_of_bounds(Site *site, unsigned long index) {
    report("bounds", site, index, 0);
}
void __ubsan_handle_type_mismatch_v1(Site *site, unsigned long address) {
    report("alignment", site, address, 0);
}
// Clang checks `__builtin_assume_aligned` along with alignment.
void __ubsan_handle_alignment_assumption(Site *site, unsigned long address,
                                         unsigned long alignment) {
    report("assumption", site, address, alignment);
}
}

}  // namespace kg::host
