# Another project's view of cleat: installed, or with -DREPOSITORY=URL fetched from git.
cmake_minimum_required(VERSION 3.21)
project(outside C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(cleat GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(cleat)
else()
  find_package(cleat 0.1 REQUIRED)
endif()

foreach(library cleat static)
  add_executable(with_${library} ${PROGRAM})
  target_link_libraries(with_${library} PRIVATE cleat::${library} m)
endforeach()
