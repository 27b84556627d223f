// Each way to leave a loop or a round of it.
#include "family.h"

#if defined CONTROL_ITEM
#define CONTROL controls[PLACE]
#else
#define CONTROL controls[MY_GROUP]
#endif

#define PARAMETERS __global uint *values, __global const uint *controls
#define BEGIN uint v = values[PLACE], control = CONTROL

__kernel void continue_and_break(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        if (CHOSEN(control, t))
            CONTINUE(t);
        v = stir(v, t);
        if (CHOSEN(control, t + 1))
            BREAK(t);
        v++;
    END(t)
    values[PLACE] = v;
}

__kernel void break_inner_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        LOOP(u, 3)
            if (CHOSEN(control, t + u))
                BREAK(u);
            v = stir(v, u);
        END(u)
        v = stir(v, t);
    END(t)
    values[PLACE] = v;
}

__kernel void goto_out_of_both_loops(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        LOOP(u, t)
            v = stir(v, u);
            if (CHOSEN(control, t + u))
                goto found;
        END(u)
    END(t)
    v = ~v;
found:
    values[PLACE] = v;
}

uint until_chosen(uint v, uint control)
{
    LOOP(t, ROUNDS(control))
        if (CHOSEN(control, t))
            return v + t;
        v = stir(v, t);
    END(t)
    return ~v;
}

__kernel void return_from_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, 3)
        values[PLACE] = v = until_chosen(v, control + t);
        if (CHOSEN(control, 7 - t))
            return;
    END(t)
    values[PLACE] = v + 1;
}

// Here `break` leaves the switch, and `continue` the round.
__kernel void switch_in_loop(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        switch (control >> (4 + t) & 3) {
        case 0:
            CONTINUE(t);
        case 1:
            v = stir(v, 1);
            break;
        case 2:
            goto done;
        }
        v = stir(v, t);
    END(t)
done:
    values[PLACE] = v;
}

uint noted(uint *v, uint control, uint index)
{
    *v = stir(*v, index);
    return CHOSEN(control, index);
}

// An operand that is not needed is not evaluated.
__kernel void short_circuit(PARAMETERS)
{
    BEGIN;
    LOOP(t, ROUNDS(control))
        if ((noted(&v, control, t) && noted(&v, control, 1)) || noted(&v, control, 2))
            CONTINUE(t);
        if (noted(&v, control, 3) ? noted(&v, control, 4) : !noted(&v, control, 5))
            BREAK(t);
    END(t)
    values[PLACE] = v;
}

// The values change places in each round, and are used after it.
__kernel void rotate_variables(PARAMETERS)
{
    BEGIN;
    uint a = 1, b = 2;
    LOOP(t, ROUNDS(control))
        uint old = a;
        a = b;
        b = v;
        v = old;
        if (CHOSEN(control, t))
            BREAK(t);
    END(t)
    values[PLACE] = stir(stir(v, a), b);
}
