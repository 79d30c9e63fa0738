cmake_minimum_required(VERSION 3.21)
project(cleat VERSION 0.1.0 DESCRIPTION "Neural network training on any OpenCL device" LANGUAGES C)

option(CLEAT_CORE_ONLY "Build only tensors, ops, layers and the optimizer, which need just OpenCL and CLBlast" OFF)
option(CLEAT_PROGRAMS "Build the commands and examples" ${PROJECT_IS_TOP_LEVEL})
option(CLEAT_MPI "Build cleat-mpi if MPI is found" ON)
option(CLEAT_TESTS "Build the tests if Criterion is found" ${PROJECT_IS_TOP_LEVEL})
option(CLEAT_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes $<$<BOOL:${CLEAT_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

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
  list(APPEND folders io pages data inputs losses store model onnx job train)
  list(APPEND libraries PkgConfig::FORMATS ${CSV_LIBRARY})
endif()
list(TRANSFORM folders REPLACE ".+" "src/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
if(CLEAT_CORE_ONLY)
  list(FILTER sources EXCLUDE REGEX "runtime/tuning.c$") # which needs jansson
endif()
file(GLOB kernels CONFIGURE_DEPENDS kernels/cl/*.cl kernels/cl/*.h)
embed_files(kernel_sources ${kernels} EXPAND_INCLUDES)

# The command and the tests use private functions too, so they link this; the other two export only the API.
add_library(cleat_internal STATIC ${sources} kernel_sources.c)
target_include_directories(cleat_internal PUBLIC include src kernels/cl)
target_compile_definitions(cleat_internal PUBLIC _GNU_SOURCE CLBLAST_VERSION="${CLBLAST_VERSION}"
                           PRIVATE CLEAT_VERSION="${PROJECT_VERSION}" CORE_ONLY=$<BOOL:${CLEAT_CORE_ONLY}>)
target_compile_options(cleat_internal PRIVATE -fno-lto) # objcopy, below, cannot hide names in such objects
target_link_libraries(cleat_internal PUBLIC ${libraries})

if(NOT CLEAT_CORE_ONLY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  add_custom_command(
    OUTPUT generated/onnx.pb-c.c generated/onnx.pb-c.h
    COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR}/src/onnx --c_out=generated onnx.proto
    DEPENDS src/onnx/onnx.proto
    VERBATIM)
  target_sources(cleat_internal PRIVATE ${PROJECT_BINARY_DIR}/generated/onnx.pb-c.c)
  target_include_directories(cleat_internal SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endif()

function(publish_library target name)
  add_library(cleat::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

add_library(cleat SHARED $<TARGET_OBJECTS:cleat_internal>)
publish_library(cleat cleat)
target_link_libraries(cleat PRIVATE ${libraries})

# One object whose private names are local, so that they cannot clash with a program's own.
add_custom_command(
  OUTPUT cleat.o
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:cleat_internal> -o cleat.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden cleat.o
  DEPENDS cleat_internal
  VERBATIM)
add_library(cleat_static STATIC cleat.o)
publish_library(cleat_static static)
set_target_properties(cleat_static PROPERTIES OUTPUT_NAME cleat)

foreach(library IN LISTS libraries)
  target_link_libraries(cleat_static INTERFACE $<BUILD_INTERFACE:${library}>)
endforeach()

if(CLEAT_MPI AND NOT CLEAT_CORE_ONLY)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(TARGET MPI::MPI_C AND CLEAT_MPI AND NOT CLEAT_CORE_ONLY)
  add_library(cleat_mpi SHARED src/mpi/team.c)
  publish_library(cleat_mpi mpi)
  set_target_properties(cleat_mpi PROPERTIES OUTPUT_NAME cleat-mpi INSTALL_RPATH $ORIGIN)
  target_link_libraries(cleat_mpi PUBLIC cleat MPI::MPI_C)
endif()

if(CLEAT_PROGRAMS AND NOT CLEAT_CORE_ONLY)
  include(cmake/programs.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
