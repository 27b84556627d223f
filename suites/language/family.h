// What the families share. family.py has the same for their models.

// A work-item's number in its group, the group's size and number, and its number in the range.
#define ME ((uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) \
                   + get_local_id(0)))
#define SIZE ((uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define MY_GROUP ((uint)((get_group_id(2) * get_num_groups(1) + get_group_id(1)) \
                         * get_num_groups(0) + get_group_id(0)))
#define PLACE (MY_GROUP * SIZE + ME)

// A control word holds a number of rounds, and a yes or no for each.
#define ROUNDS(control) ((control) & 7)
#define CHOSEN(control, index) ((control) >> (4 + (index)) & 1)

// A step that is lost, repeated or out of turn changes the result.
uint stir(uint state, uint word)
{
    return (state ^ state >> 15) * 2654435761u + word;
}

// LOOP(t, n) ... END(t) runs its body for t from 0 to n - 1.
#if defined LOOP_WHILE
#define LOOP(t, n) { uint t = UINT_MAX; while (++t < (n)) {
#define END(t) } }
#elif defined LOOP_DO
#define LOOP(t, n) { uint t = 0, t##_end = (n); if (t##_end) do {
#define END(t) } while (++t < t##_end); }
#elif defined LOOP_FOREVER
#define LOOP(t, n) for (uint t = 0;; t++) { if (t >= (n)) break;
#define END(t) }
#elif defined LOOP_GOTO
#define LOOP(t, n) { uint t = 0; t##_test: if (t >= (n)) goto t##_done; {
#define END(t) } goto t##_next; t##_next: t++; goto t##_test; t##_done:; }
#else
#define LOOP(t, n) for (uint t = 0; t < (n); t++) {
#define END(t) }
#endif

#ifdef LOOP_GOTO
#define BREAK(t) goto t##_done
#define CONTINUE(t) goto t##_next
#else
#define BREAK(t) break
#define CONTINUE(t) continue
#endif
