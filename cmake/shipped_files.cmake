# Compiles text files into a target, so that the program needs no folder beside it.
# base/shipped.hpp declares what this defines.
function(stridesim_ship_files target)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path IN LISTS paths)
    file(READ ${path} text)
    string(APPEND entries "      {\"${path}\", R\"shipped(${text})shipped\"},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/generated/shipped_files.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/shipped_files.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
