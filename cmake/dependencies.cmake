# Finds what the build needs, and names the Debian packages of all that it lacks.
set(missing_packages "")

# need(VARIABLE PACKAGE)
macro(need found package)
  if(NOT ${found})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

# need_modules(PREFIX MODULE:PACKAGE...) makes the target PkgConfig::PREFIX.
macro(need_modules prefix)
  set(modules "")
  foreach(pair ${ARGN})
    string(REPLACE ":" ";" pair ${pair})
    list(POP_FRONT pair module package)
    list(APPEND modules ${module})
    string(MAKE_C_IDENTIFIER CLEAT_${module} one)
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(${one} QUIET ${module})
    endif()
    need(${one}_FOUND ${package})
  endforeach()
  if(NOT missing_packages)
    pkg_check_modules(${prefix} REQUIRED IMPORTED_TARGET ${modules})
  endif()
endmacro()

find_package(Threads REQUIRED)
find_package(PkgConfig)
need(PKG_CONFIG_FOUND pkg-config)
find_package(OpenCL)
need(OpenCL_FOUND ocl-icd-opencl-dev)
need_modules(CLBLAST clblast:libclblast-dev)

if(NOT CLEAT_CORE_ONLY)
  need_modules(FORMATS fribidi:libfribidi-dev icu-uc:libicu-dev jansson:libjansson-dev kissfft-float:libkissfft-dev
               libexif:libexif-dev libjpeg:libjpeg-dev libpng:libpng-dev libprotobuf-c:libprotobuf-c-dev
               libtiff-4>=4.5:libtiff-dev libutf8proc:libutf8proc-dev libwebp:libwebp-dev libwebpdemux:libwebp-dev
               libxml-2.0:libxml2-dev libzip:libzip-dev sndfile:libsndfile1-dev soxr:libsoxr-dev yaml-0.1:libyaml-dev
               zlib:zlib1g-dev)
  find_library(CSV_LIBRARY csv)
  need(CSV_LIBRARY libcsv-dev)
  list(APPEND FORMATS_LIBRARIES csv)
  find_program(PROTOC_C protoc-c)
  need(PROTOC_C protobuf-c-compiler)
  if(CLEAT_PROGRAMS)
    need_modules(POPT popt:libpopt-dev)
  endif()
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "cleat needs libraries or tools that are missing. On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install ${missing_packages}\n"
                      "Elsewhere, install your system's versions of those.")
endif()
