cmake_minimum_required(VERSION 3.22)
project(example LANGUAGES CXX)

find_package(tuner REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE tuner::tuner)
