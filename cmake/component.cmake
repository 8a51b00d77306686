# Fails when a file includes a header from a folder that its component does not use. Any
# component may include the installed headers, which are in include/stridesim.
function(stridesim_check_includes files allowed)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"[a-z]+/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"([a-z]+)/.*" "\\1" folder "${include}")
      if(NOT folder IN_LIST allowed)
        message(SEND_ERROR "${file} may not include from ${folder}/")
      endif()
    endforeach()
  endforeach()
endfunction()

# Makes the library stridesim_<name> from every source under a folder.
function(stridesim_component folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  stridesim_check_includes("${files}" "stridesim;${name};${arg_USES}")

  add_library(stridesim_${name} STATIC ${files})
  set_target_properties(stridesim_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(stridesim_${name} PUBLIC
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/sim ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM arg_USES PREPEND stridesim_)
  target_link_libraries(stridesim_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
