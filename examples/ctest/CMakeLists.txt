cmake_minimum_required(VERSION 3.21)
project(saxpy C)

find_package(OpenCL REQUIRED)
add_executable(check_saxpy check_saxpy.c)
target_link_libraries(check_saxpy OpenCL::OpenCL)

enable_testing()
foreach(count 1 64 1000)
  add_test(NAME saxpy_${count} COMMAND check_saxpy ${CMAKE_SOURCE_DIR}/saxpy.cl ${count})
  set_tests_properties(saxpy_${count} PROPERTIES TIMEOUT 60)
endforeach()
