string(TOLOWER ${CMAKE_SYSTEM_PROCESSOR} processor)
if(NOT IS_DIRECTORY ${PROJECT_SOURCE_DIR}/arch/${processor})
    set(processor generic)
endif()
set(SLEET_ARCH ${processor} CACHE STRING "The folder of arch/ to build on")

file(GLOB sources CONFIGURE_DEPENDS */*.c registry/directory/*.c)

# The library's private headers, less the choice of CPU: the simulator brings its own.
add_library(sleet_internals INTERFACE)
target_include_directories(sleet_internals INTERFACE . include ${PROJECT_SOURCE_DIR}/arch)
target_link_libraries(sleet_internals INTERFACE
    PkgConfig::sleet_ck PkgConfig::sleet_hwloc Threads::Threads ${CMAKE_DL_LIBS})
set_property(SOURCE registry/scheme.c APPEND PROPERTY COMPILE_DEFINITIONS
    SLEET_MODULE_DIRECTORY="${CMAKE_INSTALL_FULL_LIBDIR}")

add_library(sleet_objects OBJECT ${sources})
target_link_libraries(sleet_objects PUBLIC sleet_internals)
target_include_directories(sleet_objects PUBLIC ${PROJECT_SOURCE_DIR}/arch/${SLEET_ARCH})
set_target_properties(sleet_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# Skylake and its heirs decode a jump anew each time if it touches a 32-byte boundary, which can cost
# a tenth of a call. With aligned functions, the cost also stays the same when other code moves.
include(CheckCCompilerFlag)
set(hot_options -falign-functions=64 -fno-plt)
check_c_compiler_flag(-mbranches-within-32B-boundaries SLEET_COMPILER_PADS_JUMPS)
check_c_compiler_flag(-Wa,-mbranches-within-32B-boundaries SLEET_ASSEMBLER_PADS_JUMPS)
if(SLEET_COMPILER_PADS_JUMPS)
    list(APPEND hot_options -mbranches-within-32B-boundaries)
elseif(SLEET_ASSEMBLER_PADS_JUMPS)
    list(APPEND hot_options -Wa,-mbranches-within-32B-boundaries)
endif()
set_source_files_properties(mint/mint.c mint/streams.c lanes/geometry.c
                            PROPERTIES COMPILE_OPTIONS "${hot_options}")

add_library(sleet SHARED $<TARGET_OBJECTS:sleet_objects>)
add_library(sleet_static STATIC $<TARGET_OBJECTS:sleet_objects>)
foreach(library sleet sleet_static)
    add_library(sleet::${library} ALIAS ${library})
    target_include_directories(${library} PUBLIC
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE
        PkgConfig::sleet_hwloc Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME sleet)
endforeach()

set_target_properties(sleet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/sleet.map)
# nodelete: the keeper's threads outlive any dlclose.
# now: no symbol is looked up on a minting thread's first wait.
target_link_options(sleet PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/sleet.map
                    LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions)

# This gives a static program the run path that a shared one gets, by which it finds the etcd module.
if(SLEET_BUILD_ETCD)
    target_link_directories(sleet_static INTERFACE $<BUILD_INTERFACE:$<TARGET_FILE_DIR:sleet>>)
endif()
