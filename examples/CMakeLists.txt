# The C and C++ examples, against an installed library:
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(kiln_examples C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)

find_package(kiln 0.1 REQUIRED)

add_executable(compile c/compile.c)
target_link_libraries(compile kiln::static)
add_executable(pipeline c/pipeline.c)
target_link_libraries(pipeline kiln::static)
add_executable(compile-cpp cpp/compile.cpp)
target_link_libraries(compile-cpp kiln::kiln)
