// Follows the rest of the runtime, in a program that asks where a generic pointer points.

kg::platform::Space kg::platform::space_of(const void *address) {
    if (host::is_on_a_stack(address)) return Space::own;
    for (unsigned long i = 0; i < host::launch->local_memory_count; ++i) {
        const host::Span span = host::launch->local_memory[i];
        if ((unsigned long)address - (unsigned long)span.start < span.size) return Space::local;
    }
    return Space::global;
}
