cmake_minimum_required(VERSION 3.22)
project(two_npus LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(stridesim 0.1 REQUIRED)
endif()

add_executable(two_npus main.cpp)
target_link_libraries(two_npus PRIVATE stridesim::stridesim)
