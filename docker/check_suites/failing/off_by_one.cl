__kernel void write_indices(__global int *indices) {
    int i = get_global_id(0);
    indices[i] = i + 1;
}
