# The commands, examples and tests.

# What only the command needs: the self-test, the benchmarks, the tuner and importing.
file(GLOB tool_sources CONFIGURE_DEPENDS src/verify/*.c src/tune/*.c src/import/*.c)
file(GLOB vectors CONFIGURE_DEPENDS vectors/*.safetensors)
embed_files(builtin_vectors ${vectors})
add_library(cleat_tools STATIC ${tool_sources} builtin_vectors.c)
target_link_libraries(cleat_tools PUBLIC cleat_internal)

file(GLOB command_sources CONFIGURE_DEPENDS tools/cleat/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main.c$")
add_library(cleat_subcommands STATIC ${command_sources})
target_link_libraries(cleat_subcommands PUBLIC cleat_tools PkgConfig::POPT)

add_executable(cleat_command tools/cleat/main.c)
set_target_properties(cleat_command PROPERTIES OUTPUT_NAME cleat)
target_link_libraries(cleat_command PRIVATE cleat_subcommands)

if(TARGET cleat_mpi)
  add_executable(cleat_mpi_command tools/cleat-mpi/main.c src/mpi/team.c)
  set_target_properties(cleat_mpi_command PROPERTIES OUTPUT_NAME cleat-mpi)
  target_link_libraries(cleat_mpi_command PRIVATE cleat_subcommands MPI::MPI_C)
endif()

add_executable(device-limits benchmarks/limits.c)
target_link_libraries(device-limits PRIVATE cleat_internal)
add_executable(layer-step benchmarks/layer_step.c)
target_link_libraries(layer-step PRIVATE cleat_subcommands)
add_executable(many-cores benchmarks/many_cores.c)
target_link_libraries(many-cores PRIVATE cleat_subcommands)

# For tools/gpu-counts.sh. The tracer exports its OpenCL functions, so that CLBlast calls them too.
add_library(disguise MODULE tools/gpu/disguise.c)
target_compile_definitions(disguise PRIVATE _GNU_SOURCE)
target_link_libraries(disguise PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_executable(gpu-tracer tools/gpu/tracer.c tools/gpu/trace.c tools/gpu/disguise.c)
set_target_properties(gpu-tracer PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(gpu-tracer PRIVATE cleat_tools ${CMAKE_DL_LIBS})

add_subdirectory(examples)

pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
if(CLEAT_TESTS AND CRITERION_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
