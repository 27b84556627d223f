__global__ void store(int *out, long long index) { out[index] = 7; }

__global__ void store_at(unsigned long long address) { *(int *)address = 7; }

__global__ void insist(int zero) { assert(zero == 0); }

// It ends by itself: killing a process need not stop its kernel.
__global__ void spin(unsigned long long nanoseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    } while (now - start < nanoseconds);
}
