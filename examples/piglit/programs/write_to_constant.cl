/*!
[config]
name: constant memory cannot be written
expect_build_fail: true
!*/

kernel void overwrite(constant int *table) {
    table[0] = 1;
}
