file(GLOB test_sources CONFIGURE_DEPENDS */*.c)
list(FILTER test_sources EXCLUDE REGEX "/tests/(fuzz|outside)/")
if(NOT TARGET cleat_mpi_command)
  list(FILTER test_sources EXCLUDE REGEX "/mpi.c$")
endif()
add_executable(cleat_tests ${test_sources})
target_include_directories(cleat_tests PRIVATE .)
target_compile_definitions(cleat_tests PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(cleat_tests PRIVATE cleat_tools PkgConfig::CRITERION)
add_dependencies(cleat_tests cleat_command)

# Every function that faults/injection.c wraps.
file(READ faults/injection.c injection)
string(REGEX MATCHALL "(WRAP|CREATE)\\([a-z_ *]+, [a-zA-Z_]+,|(CALL|ENQUEUE|COUNT)\\(cl[a-zA-Z]+," wrapped "${injection}")
list(TRANSFORM wrapped REPLACE ".*[ (]([a-zA-Z_]+),$" "LINKER:--wrap=\\1")
target_link_options(cleat_tests PRIVATE ${wrapped})

# One test at a time, since processes that build into PoCL's cache together can corrupt it.
add_test(NAME cleat_tests COMMAND cleat_tests --jobs 1)

# tools/fuzz.sh builds this with libFuzzer.
add_library(cleat_fuzz_target OBJECT fuzz/readers.c)
target_link_libraries(cleat_fuzz_target PRIVATE cleat_internal)
