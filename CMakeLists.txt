cmake_minimum_required(VERSION 3.22)
project(holdgate VERSION 0.1.0 LANGUAGES C)

option(HOLDGATE_TESTS "Build the tests" ON)
option(HOLDGATE_WERROR "Treat warnings as errors" OFF)
option(HOLDGATE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(HOLDGATE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(HOLDGATE_CLIENT_ONLY "Need only the libraries of the target client" OFF)

include(cmake/Compiler.cmake)
include(cmake/Layout.cmake)

# Each folder may use only those before it.
add_subdirectory(base)
add_subdirectory(store)
add_subdirectory(runner)
add_subdirectory(verifiers)
add_subdirectory(oracles)
add_subdirectory(quarantine)
add_subdirectory(report)
add_subdirectory(service)
add_subdirectory(cli)
add_subdirectory(cli/manual)

include(cmake/Packaging.cmake)

if(HOLDGATE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
