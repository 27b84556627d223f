// After `=`, a comment has its line's count and then the arms of each branch. Other lines have no
// count. Eight work-items run `shapes` with x[i] = i and n = 6.
#include "known.h"

#define LEAVE return
#define BOTH(a, b) ((a) && (b))

DEVICE int never_called(int v) {
    return v + 1;  // = 0
}

KERNEL void never_launched(GLOBAL int *x) {
    if (x[0])      // = 0 0/0
        x[1] = 2;  // = 0
}

KERNEL void shapes(GLOBAL int *x, int n) {
    LOCAL int tile[8];
    int unset;
    int i = ID;      // = 8
    tile[i] = x[i];  // = 8
    BARRIER;         // = 8
    if (i == 7)      // = 8 1/7
        LEAVE;       // = 1
    if (i >= n) {    // = 7 1/6
        return;      // = 1
    }
    int v = tile[7 - i], sum = 0;  // = 6
    for (int k = 0; k < i; k++) {  // = 20 15/5
        int twice = 2 * k;         // = 15
        if (k == 1)                // = 15 4/11
            continue;              // = 4
        if (k == 4) {              // = 11 1/10
            break;                 // = 1
        }
        sum += twice;  // = 10
    }
    if (i > 0 && i < 3) {          // = 6 5/1 2/3
        sum++;                     // = 2
    } else if (i == 0 || i > 9) {  // = 4 1/3 0/3
        sum--;                     // = 1
    } else {
        sum += 2;  // = 3
    }
    if (i < 4)         // = 6 4/2
        if (i > 100)   // = 4 0/4
            sum = -1;  // = 0
    if (i == 3)                      // = 6 1/5
        for (int k = 0; k < 2; k++)  // = 3 2/1
            if (v < 0)               // = 2 0/2
                return;              // = 0
    sum += i & 1 ? 3 : 4;           // = 6 3/3
    sum += i < 2 ? x[i] : v;        // = 6 2/4
    sum += BOTH(i > 1, v > 3);      // = 6 4/2 2/2
    unset = 0;                      // = 6
    while (unset < i && unset < 2)  // = 15 12/3 9/3
        unset++;                    // = 9
    do {
        unset--;          // = 10
    } while (unset > 0);  // = 10 4/6
    switch (i) {          // = 6 1/1/1/0/3
    case 0:
        break;
    case 1:
    case 2:
        sum++;  // = 2
    case 9:
        sum++;  // = 2
        break;  // = 2
    default:
        sum = clipped(sum, i);  // = 3
    }
    x[i] = sum +   // = 6
           unset;  // = 6
}
