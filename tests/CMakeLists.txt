file(GLOB test_sources CONFIGURE_DEPENDS */*.c)
add_executable(cleat_tests ${test_sources})
target_include_directories(cleat_tests PRIVATE .)
target_compile_definitions(cleat_tests PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(cleat_tests PRIVATE cleat_tools PkgConfig::CRITERION)
add_dependencies(cleat_tests cleat_command)

# One test at a time, since processes that build into PoCL's cache together can corrupt it.
add_test(NAME cleat_tests COMMAND cleat_tests --jobs 1)
