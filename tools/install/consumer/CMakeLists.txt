cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(WEFT REQUIRED IMPORTED_TARGET weft)

add_executable(grain_size grain_size.cpp)
target_compile_features(grain_size PRIVATE cxx_std_20)
target_link_libraries(grain_size PRIVATE PkgConfig::WEFT)
