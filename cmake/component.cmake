# Fails when a file includes a header from a folder that its component does not use. An
# installed header, stridesim/*, is in its component's include/, where only its users can find it.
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

# Compiles a target's sources in batches, which share the work of parsing and instantiating their
# headers. File-local names must therefore differ within a batch. Each subfolder that is APART is a
# batch of its own. The files whose paths match a pattern in COLD take little of a run's time in a
# profile, so their batch is optimised lightly, which halves its build time.
function(stridesim_batch target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;APART;COLD")
  list(JOIN arg_COLD "|" cold_paths)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${STRIDESIM_BATCHES} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  foreach(file IN LISTS arg_FILES)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET folder FILENAME batch)
    if(arg_COLD AND path MATCHES "${cold_paths}" AND NOT batch IN_LIST arg_APART)
      set(batch cold)
    elseif(NOT batch IN_LIST arg_APART)
      set(batch main)
    endif()
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_cold_cxx.cxx
    PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
endfunction()

# Makes the library stridesim_<name> from every source under a folder, EXCEPT a subfolder that is a
# component itself. A SHARED one takes in what it uses, and shows none of that to its own users.
function(stridesim_component folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHARED" "EXCEPT" "APART;COLD;USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  if(arg_EXCEPT)
    list(FILTER files EXCLUDE REGEX "/${folder}/${arg_EXCEPT}/")
  endif()
  string(REPLACE "/" ";" own_folders ${folder})
  stridesim_check_includes("${files}" "stridesim;${own_folders};${arg_USES}")

  set(target stridesim_${name})
  if(arg_SHARED)
    add_library(${target} SHARED ${files})
    set(inner PRIVATE)
  else()
    add_library(${target} STATIC ${files})
    set(inner PUBLIC)
  endif()
  target_include_directories(${target} ${inner} ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/sim
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
  stridesim_batch(${target} FILES ${files} APART ${arg_APART} COLD ${arg_COLD})
  list(TRANSFORM arg_USES PREPEND stridesim_)
  target_link_libraries(${target} ${inner} ${arg_USES} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
