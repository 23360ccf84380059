# The build tree has the shape of an installation, so that base/install.c finds the helper
# programs and plugins in the same way in both.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(HOLDGATE_HELPER_DIR libexec/holdgate)
set(HOLDGATE_ORACLE_DIR lib/holdgate/oracles)
set(HOLDGATE_DATA_DIR share/holdgate)

# Everything that is installed, without the tests.
add_custom_target(programs)

# holdgate_program(TARGET DIR): builds and installs TARGET into DIR.
function(holdgate_program target dir)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${dir}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${dir})
    add_dependencies(programs ${target})
    install(TARGETS ${target} DESTINATION ${dir})
endfunction()

# holdgate_data(FOLDER DIR): copies the files under FOLDER into DIR, and installs them there.
function(holdgate_data folder dir)
    file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} CONFIGURE_DEPENDS
        ${folder}/*)
    foreach(file ${files})
        configure_file(${folder}/${file} ${PROJECT_BINARY_DIR}/${dir}/${file} COPYONLY)
    endforeach()
    install(DIRECTORY ${folder}/ DESTINATION ${dir})
endfunction()

# holdgate_use(TARGET MODULE...): links TARGET to pkg-config modules.
function(holdgate_use target)
    foreach(module ${ARGN})
        string(REGEX MATCH "^[^>]+" name ${module})
        string(MAKE_C_IDENTIFIER ${name} name)
        pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
        if(NOT ${name}_FOUND AND HOLDGATE_CLIENT_ONLY)
            continue()
        elseif(NOT ${name}_FOUND)
            message(FATAL_ERROR "Holdgate needs ${module}, and pkg-config does not find it")
        endif()
        target_link_libraries(${target} PUBLIC PkgConfig::${name})
    endforeach()
endfunction()

# holdgate_sources(VARIABLE FOLDER...): the C files directly inside each folder.
function(holdgate_sources variable)
    list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()
