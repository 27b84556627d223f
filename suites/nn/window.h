// A window that slides over an image. window.py fills it in.
typedef struct {
    int height, width;
    int out_height, out_width;
    int size_y, size_x;
    int stride_y, stride_x;
    int pad_y, pad_x;
    int dilation_y, dilation_x;
} Window;

// The input pixel under one tap of an output pixel's window, or -1 in the padding.
int pixel_under(Window w, int out_pixel, int tap)
{
    int top = out_pixel / w.out_width * w.stride_y - w.pad_y;
    int left = REMAINDER(out_pixel, w.out_width) * w.stride_x - w.pad_x;
    int y = top + tap / w.size_x * w.dilation_y;
    int x = left + REMAINDER(tap, w.size_x) * w.dilation_x;
    return y >= 0 && y < w.height && x >= 0 && x < w.width ? y * w.width + x : -1;
}
