cmake_minimum_required(VERSION 3.21)
project(reduce CXX CUDA)

add_library(reduce reduce.cu)
add_executable(check_reduce check_reduce.cpp)
target_link_libraries(check_reduce reduce)

enable_testing()
foreach(count 0 1 256 1000)
  add_test(NAME sum_${count} COMMAND check_reduce ${count})
  set_tests_properties(sum_${count} PROPERTIES TIMEOUT 60)
endforeach()
