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

# Makes the library stridesim_<name> from every source under a folder. A SHARED one takes in what
# it uses, and shows none of that to its own users.
function(stridesim_component folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED" "" "USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  stridesim_check_includes("${files}" "stridesim;${name};${arg_USES}")

  set(target stridesim_${name})
  if(arg_SHARED)
    add_library(${target} SHARED ${files})
    set(inner PRIVATE)
  else()
    add_library(${target} STATIC ${files})
    set(inner PUBLIC)
  endif()
  target_include_directories(${target} ${inner} ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/sim
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  list(TRANSFORM arg_USES PREPEND stridesim_)
  target_link_libraries(${target} ${inner} ${arg_USES} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
