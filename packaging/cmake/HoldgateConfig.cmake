# find_package(Holdgate) gives the target Holdgate::oracle, which carries the header, and
# holdgate_add_oracle(NAME SOURCE...), which builds NAME.so.
if(NOT TARGET Holdgate::oracle)
    get_filename_component(_holdgate_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
    add_library(Holdgate::oracle INTERFACE IMPORTED)
    set_target_properties(Holdgate::oracle PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_holdgate_include}")
    unset(_holdgate_include)
endif()

function(holdgate_add_oracle name)
    add_library(${name} MODULE ${ARGN})
    set_target_properties(${name} PROPERTIES
        PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
    target_link_libraries(${name} PRIVATE Holdgate::oracle)
endfunction()
