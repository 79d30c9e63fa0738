# The examples use only the public interface, through the shared library.
function(add_example name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cleat::cleat m)
endfunction()

foreach(name collapse-runs custom-activation fashion-mnist own-buffers predict pseudo-ensemble spike-and-slab swiss-roll)
  add_example(${name} ${name}.c)
endforeach()
add_example(word-vectors word-vectors/main.c word-vectors/corpus.c)

pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
target_link_libraries(spike-and-slab PRIVATE PkgConfig::PNG)
target_link_libraries(own-buffers PRIVATE OpenCL::OpenCL)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
target_link_libraries(word-vectors PRIVATE PkgConfig::UTF8PROC)
