// Non-maximum suppression: take an image's boxes from the best score down, and drop each that
// overlaps one already taken. Dimension 0 is the box and dimension 1 the image.
// The launches are sort_by_score, find_overlaps, sweep and, for boxes, gather.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if T_BITS == 64
typedef double real;
#else
typedef float real;  // An area soon overflows a half.
#endif

enum { CLASS, SCORE, X1, Y1, X2, Y2, WIDTH };

typedef struct {
    real left, top, right, bottom;
    int id;
} Box;

// The two corners may come in either order.
Box load_box(__global const T *row)
{
    Box box;
    box.left = fmin((real)row[X1], (real)row[X2]);
    box.right = fmax((real)row[X1], (real)row[X2]);
    box.top = fmin((real)row[Y1], (real)row[Y2]);
    box.bottom = fmax((real)row[Y1], (real)row[Y2]);
    box.id = (int)row[CLASS];
    return box;
}

real area(Box box)
{
    return fmax(box.right - box.left, (real)0) * fmax(box.bottom - box.top, (real)0);
}

// Whether intersection over union is above the threshold. A division may be 2.5 ULP off, which
// would leave a tie to the device; the product settles it.
bool overlap(Box a, Box b, real threshold)
{
    Box both = a;
    both.left = fmax(a.left, b.left);
    both.right = fmin(a.right, b.right);
    both.top = fmax(a.top, b.top);
    both.bottom = fmin(a.bottom, b.bottom);
    return area(both) > threshold * (area(a) + area(b) - area(both));
}

// A box's place is the number of boxes that beat it. Of equal scores the first wins.
__kernel void sort_by_score(__global const T *boxes, __global const int *valid_counts,
                            __global int *order, int n)
{
    __local T scores[GROUP];
    int i = get_global_id(0);
    int image = get_global_id(1);
    int lane = get_local_id(0);
    int count = valid_counts[image];
    boxes += image * n * WIDTH;

    T score = i < count ? boxes[i * WIDTH + SCORE] : (T)0;
    int place = 0;
    for (int tile = 0; tile < count; tile += GROUP) {
        if (tile + lane < count)
            scores[lane] = boxes[(tile + lane) * WIDTH + SCORE];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < min(GROUP, count - tile); j++)
            place += scores[j] > score || (scores[j] == score && tile + j < i);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < count)
        order[image * n + place] = i;
}

// Bit j of row i of the mask says that the i-th best box would suppress the j-th best.
// Dimension 2 is the word of the row: a group shares that word's 32 boxes in local memory.
__kernel void find_overlaps(__global const T *boxes, __global const int *valid_counts,
                            __global const int *order, __global uint *mask, int n, int top_k,
                            float threshold, int force)
{
    __local Box others[32];
    int i = get_global_id(0);
    int image = get_global_id(1);
    int word = get_global_id(2);
    int count = min(valid_counts[image], top_k);
    int first = 32 * word;
    int columns = min(32, count - first);
    boxes += image * n * WIDTH;
    order += image * n;

    for (int j = get_local_id(0); j < columns; j += GROUP)
        others[j] = load_box(boxes + order[first + j] * WIDTH);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (i < count) {
        Box box = load_box(boxes + order[i] * WIDTH);
        uint bits = 0;
        for (int j = max(0, i + 1 - first); j < columns; j++) {
            if ((force || box.id == others[j].id) && overlap(box, others[j], threshold))
                bits |= 1u << j;
        }
        mask[(image * n + i) * get_global_size(2) + word] = bits;
    }
}

// One group an image goes down the order, and joins the rows of the boxes that it takes.
__kernel void sweep(__global const int *valid_counts, __global const int *order,
                    __global const uint *mask, __global int *indices, __global int *kept_counts,
                    __local uint *dropped, int n, int words, int top_k, int max_output)
{
    int image = get_global_id(1);
    int lane = get_local_id(0);
    int count = min(valid_counts[image], top_k);

    for (int word = lane; word < words; word += GROUP)
        dropped[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int kept = 0;
    for (int i = 0; i < count; i++) {
        bool take = kept < max_output && !(dropped[i / 32] >> (i % 32) & 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (take) {
            for (int word = lane; word < words; word += GROUP)
                dropped[word] |= mask[(image * n + i) * words + word];
            if (lane == 0)
                indices[image * n + kept] = order[image * n + i];
            kept++;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int slot = kept + lane; slot < n; slot += GROUP)
        indices[image * n + slot] = -1;
    if (lane == 0)
        kept_counts[image] = kept;
}

__kernel void gather(__global const T *boxes, __global const int *indices, __global T *kept, int n)
{
    int i = get_global_id(0);
    int image = get_global_id(1);
    if (i < n) {
        int index = indices[image * n + i];
        for (int column = 0; column < WIDTH; column++) {
            kept[(image * n + i) * WIDTH + column] =
                index < 0 ? (T)(-1) : boxes[(image * n + index) * WIDTH + column];
        }
    }
}
