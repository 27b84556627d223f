// Notes where a kernel crashed, so that the crash can be given its line.

// As glibc lays them out on x86-64.
struct SignalAction {
    void (*handler)(int number, void *information, void *context);
    unsigned long mask[16];
    int flags;
    void *restorer;
};
struct SignalStack {
    void *start;
    int flags;
    unsigned long size;
};
extern "C" int sigaction(int number, const SignalAction *action, SignalAction *old);
extern "C" int sigaltstack(const SignalStack *stack, SignalStack *old);

namespace kg::host {
namespace {

constexpr int FATAL_SIGNALS[] = {4, 5, 7, 8, 11};  // SIGILL, SIGTRAP, SIGBUS, SIGFPE and SIGSEGV.
constexpr int SA_SIGINFO = 4, SA_ONSTACK = 0x0800'0000, SA_NODEFER = 0x4000'0000;
constexpr int FRAME_POINTER = 15, INSTRUCTION_POINTER = 21;  // Words of a `ucontext_t`.

SignalAction earlier_actions[12];
SignalStack earlier_stack;
char handler_stack[1 << 16];  // The kernel's own stack may be the one that overflowed.

void on_signal(int number, void *, void *context) {
    void **registers = static_cast<void **>(context);
    launch->signal = number;
    // One past it, as a return address would be.
    launch->callers[0] = static_cast<char *>(registers[INSTRUCTION_POINTER]) + 1;
    note_callers(static_cast<void **>(registers[FRAME_POINTER]), 1);
    abandon();
}

void catch_signals() {
    const SignalStack stack = {handler_stack, 0, sizeof handler_stack};
    const SignalAction action = {on_signal, {}, SA_SIGINFO | SA_ONSTACK | SA_NODEFER, nullptr};
    sigaltstack(&stack, &earlier_stack);
    for (int number : FATAL_SIGNALS) sigaction(number, &action, &earlier_actions[number]);
}

void restore_signals() {
    for (int number : FATAL_SIGNALS) sigaction(number, &earlier_actions[number], nullptr);
    sigaltstack(&earlier_stack, nullptr);
}

}  // namespace
}  // namespace kg::host
