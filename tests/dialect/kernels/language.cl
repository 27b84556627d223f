// Declarations and statements as people write them.
#include "check.h"

typedef enum { RED, GREEN = 5, BLUE } Hue;
enum Step { BACK = -1, STILL, FORTH };
typedef union { float real; uint bits; uchar bytes[4]; } Word;
typedef struct Node { struct Node *next; int value; } Node;
struct __attribute__((packed)) Tight { char tag; int value; };
typedef struct { char tag; float4 position; } __attribute__((aligned(32))) Roomy;
typedef char has_no_padding[sizeof(struct Tight) == 5 ? 1 : -1];
typedef unsigned int uint32_t;
typedef __local int *Shared;

__constant int SIZE = 1 << 2;
__constant const float WEIGHTS[2][2] = {{1, 2.5}, {3, -INFINITY}};
static constant uchar MASKS[] = {0xff, -1, 'a'};
__constant struct { int key; float weight; } PAIRS[] = {{1, 2}, {3, 4}};

static inline int total(__constant uchar *restrict values, int count);
static inline int total(__constant uchar *restrict values, int count) {
    int sum = 0;
#pragma unroll 2
    for (int i = 0; i < count; i++) sum += values[i];
    return sum;
}
__attribute__((always_inline)) int operator(int this, int new) { return this - new; }
__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float2 x) { return 2; }
void advance(__private enum Step *step) { ++*step; }
int sign_or_nothing(int x) { if (x) return x > 0 ? 1 : -1; }

#define TIMES 3

CHECKS(checks) {
    Hue hue = n[5];
    hue++;
    enum Step step = BACK;
    advance(&step);
    CHECK(hue == BLUE && step == STILL && sizeof(Hue) == 4 && max(GREEN, n[2]) == 5);

    Word word = {n[1]};
    CHECK(word.bits == 0x3f800000 && word.bytes[3] == 0x3f);
    Node last = {0, n[2]}, first = {&last, 1}, copy = (Node){&first, 3};
    CHECK(copy.next->next->value == 2 && !last.next);
    CHECK(sizeof(struct Tight) == 5 && sizeof(Roomy) == 32);
    char narrowed[] = {n[65], 66.5f, 200};
    float widened[] = {n[1], 0.1, 16777217};
    CHECK(narrowed[0] == 'A' && narrowed[1] == 'B' && narrowed[2] == -56 && widened[1] == 0.1f);

    CHECK(SIZE == 4 && WEIGHTS[n[0]][1] == 2.5f && isinf(WEIGHTS[n[1]][1]) && PAIRS[n[1]].key == 3);
    CHECK(total(MASKS, n[3]) == 607);
    __constant short STEPS[] = {4, 5};
    CHECK(STEPS[n[1]] == 5);

    int class = 3, template = 1, and = 2, not = 0, min = 4, vec = 5, kg = 6, linux = 7;
    CHECK(operator(class, template) + and + not + min + vec + kg + linux == 26);
    CHECK(kind(1) == 1 && kind((float2)(1)) == 2);
    {
        int Hue = 2;
        CHECK((Hue) * (n[3]) == 6);
    }

    __local int tile[2][4], counter;
    local volatile float flag;
    __local int *row = tile[1], (*rows)[4] = tile;
    Shared shared = &counter;
    row[2] = 8, *shared = 9, flag = 1;
    CHECK(rows[1][2] == 8 && counter == 9 && flag == 1);

    uint32_t sum = 0;
#pragma unroll TIMES
    for (int i = 0; i < TIMES; ++i) sum += i;
#pragma unroll
    for (unsigned short int i = 0; i < 4; ++i) {
        switch (i) {
        case 1 << (TIMES - 2):
            sum += 4;
            int two = n[2], *to_two = &two, unset, six = *to_two * 3;
            sum += six;
        case 3: sum += 100; break;
        default: continue;
        }
    }
    if (sum) goto done;
    uint skipped = 0;
    sum = skipped;
done:
    CHECK(sum == 213);
    sign_or_nothing(n[0]);
    CHECK(sign_or_nothing(-n[4]) == -1);
    CHECK(LONG_MIN < 0 && ULONG_MAX > 0 && FLT_EPSILON + 1 > 1 && M_SQRT2 == 0x1.6a09e667f3bcdp0);
    CHECK(get_work_dim() == 1 && get_global_size(2) == 1 && get_global_offset(0) == 0);
    CHECK(mad24(n[2], n[3], 1) == 7 && mul24((uint)n[2], 3u) == 6);
    CHECK(mad24(-n[2], 3, get_global_size(0)) == -5 && mul24(get_local_size(0), -3) < 0);
}
