# cmake . && make
cmake_minimum_required(VERSION 3.16)
project(sorted LANGUAGES CXX)

find_package(Holdgate REQUIRED)
holdgate_add_oracle(sorted sorted.cpp)
