// A way out of the kernel that no work-item takes, as a failed assertion is, must change nothing.
#include "family.h"

#if defined EXIT_RETURN
#define EXIT return
#elif defined EXIT_GOTO
#define EXIT goto done
#elif defined EXIT_PRINT_AND_RETURN
#define EXIT { printf("work-item %u left\n", ME); return; }
#elif defined EXIT_PRINT_AND_SPIN
#define EXIT { printf("work-item %u stopped\n", ME); for (;;) {} }
#else
#define EXIT for (;;) {}
#endif

// Each limit is above every work-item's number, so this is false.
#if defined GUARD_ID
#define NEVER (ME >= limits[0])
#else
#define NEVER (limits[0] == 0)
#endif

// What the exit is nested in. `own` differs between work-items, and `common` between groups.
#define IN_nothing(t, own, common)
#define IN_branch(t, own, common) if ((own) != 1)
#define IN_else(t, own, common) if ((own) == 2) V += 7; else
#define IN_switch(t, own, common) switch (own) case 0: case 3:
#define IN_loop(t, own, common) for (uint t = 0; t <= (own); t++)
#define IN_uniform_branch(t, own, common) if ((common) != 1)
#define IN_uniform_loop(t, own, common) for (uint t = 0; t <= (common); t++)
#define PASTED(construct, t, own, common) IN_##construct(t, own, common)
#define IN(construct, t, own, common) PASTED(construct, t, own, common)

#if defined STATE_GLOBAL
#define V values[PLACE]
#else
#define V state
#endif

// `own` is read from a buffer. Were it the work-item's number, a miscompile would often make the
// driver's own loop over work-items endless, and the case would wait for its time-out.
#define NEST                                           \
    IN(OUTER, i, choices[ME] % 4, MY_GROUP) {          \
        IN(INNER, j, choices[ME] / 4, MY_GROUP ^ 2) {  \
            if (NEVER)                                 \
                EXIT;                                  \
            V = stir(V, 1);                            \
        }                                              \
        V = stir(V, 2);                                \
    }

#define EXCHANGE                        \
    tile[ME] = V;                       \
    barrier(CLK_LOCAL_MEM_FENCE);       \
    V = stir(V, tile[(ME + 1) % SIZE])

__kernel void untaken_exit(__global uint *values, __global const uint *choices,
                           __global const uint *limits)
{
    __local uint tile[GROUP];
    uint state = values[PLACE];
#if defined PLACE_BEFORE
    NEST
    EXCHANGE;
#elif defined PLACE_BETWEEN
    EXCHANGE;
    barrier(CLK_LOCAL_MEM_FENCE);
    NEST
    EXCHANGE;
#elif defined PLACE_IN_ROUNDS
    for (uint turn = 0; turn <= MY_GROUP % 2; turn++) {
        NEST
        EXCHANGE;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#else
    EXCHANGE;
    NEST
#endif
    values[PLACE] = V;
done:;
}
