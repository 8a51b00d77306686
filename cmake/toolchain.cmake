set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# The same objects make the program and the shared library.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

# Contraction would let the host's instruction set change a simulated value.
add_compile_options(-ffp-contract=off)
# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional (GCC bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # A batch builds about 5% faster if GCC seldom collects its garbage, for up to 1.5 GB of memory.
  add_compile_options(--param=ggc-min-heapsize=1000000)
endif()
add_link_options(-Wl,--as-needed)
# Or every forked process would look up the same symbols again.
add_link_options(-Wl,-z,now)
if(STRIDESIM_WERROR)
  add_compile_options(-Werror)
endif()
if(STRIDESIM_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "STRIDESIM_FUZZ needs Clang: add -DCMAKE_CXX_COMPILER=clang++")
  endif()
  add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link)
endif()
if(STRIDESIM_SANITIZE OR STRIDESIM_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
