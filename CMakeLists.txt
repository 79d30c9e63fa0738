cmake_minimum_required(VERSION 3.21)
project(cleat VERSION 0.1.0 DESCRIPTION "Neural network training on any OpenCL device" LANGUAGES C)

option(CLEAT_CORE_ONLY "Build only tensors, ops, layers and the optimizer, which need just OpenCL and CLBlast" OFF)
option(CLEAT_TESTS "Build the tests if Criterion is found" ${PROJECT_IS_TOP_LEVEL})
option(CLEAT_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes $<$<BOOL:${CLEAT_WERROR}>:-Werror>)

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CLBLAST REQUIRED IMPORTED_TARGET clblast)

function(embed_files name)
  cmake_parse_arguments(EMBED "EXPAND_INCLUDES" "" "" ${ARGN})
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${name}.c "-DFILES=${EMBED_UNPARSED_ARGUMENTS}"
            -DEXPAND_INCLUDES=${EMBED_EXPAND_INCLUDES} -P ${script}
    DEPENDS ${script} ${EMBED_UNPARSED_ARGUMENTS}
    VERBATIM)
endfunction()

# Each folder uses only those before it.
set(folders base runtime tensor autograd ops optim nn)
set(libraries OpenCL::OpenCL PkgConfig::CLBLAST Threads::Threads m)
if(NOT CLEAT_CORE_ONLY)
  pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET fribidi jansson libpng libutf8proc yaml-0.1 zlib)
  list(APPEND folders io data train)
  list(APPEND libraries PkgConfig::FORMATS)
endif()
list(TRANSFORM folders REPLACE ".+" "src/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
if(CLEAT_CORE_ONLY)
  list(FILTER sources EXCLUDE REGEX "runtime/tuning.c$") # which needs jansson
endif()
file(GLOB kernels CONFIGURE_DEPENDS kernels/cl/*.cl kernels/cl/*.h)
embed_files(kernel_sources ${kernels} EXPAND_INCLUDES)

# The command and the tests use private functions too, so they link this; the shared library exports only the API.
add_library(cleat_internal STATIC ${sources} kernel_sources.c)
target_include_directories(cleat_internal PUBLIC include src kernels/cl)
target_compile_definitions(cleat_internal PUBLIC _GNU_SOURCE CLBLAST_VERSION="${CLBLAST_VERSION}"
                           PRIVATE CLEAT_VERSION="${PROJECT_VERSION}" CORE_ONLY=$<BOOL:${CLEAT_CORE_ONLY}>)
target_link_libraries(cleat_internal PUBLIC ${libraries})

add_library(cleat SHARED $<TARGET_OBJECTS:cleat_internal>)
add_library(cleat::cleat ALIAS cleat)
set_target_properties(cleat PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(cleat PUBLIC include)
target_link_libraries(cleat PRIVATE ${libraries})

if(CLEAT_CORE_ONLY)
  return()
endif()

# What only the command needs: the self-test, the benchmarks and the tuner.
file(GLOB tool_sources CONFIGURE_DEPENDS src/verify/*.c src/tune/*.c)
file(GLOB vectors CONFIGURE_DEPENDS vectors/*.safetensors)
embed_files(builtin_vectors ${vectors})
add_library(cleat_tools STATIC ${tool_sources} builtin_vectors.c)
target_link_libraries(cleat_tools PUBLIC cleat_internal)

pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
file(GLOB command_sources CONFIGURE_DEPENDS tools/cleat/*.c)
add_executable(cleat_command ${command_sources})
set_target_properties(cleat_command PROPERTIES OUTPUT_NAME cleat)
target_link_libraries(cleat_command PRIVATE cleat_tools PkgConfig::POPT)

add_executable(device-limits benchmarks/limits.c)
target_link_libraries(device-limits PRIVATE cleat_internal)

add_subdirectory(examples)

pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
if(CLEAT_TESTS AND CRITERION_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
