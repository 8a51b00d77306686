# One libFuzzer target for each reader. Only a fuzzing build can link them; any other build still
# compiles them, so that they keep up with the code.
add_custom_target(all_fuzzers)

function(stridesim_fuzzer name component)
  if(STRIDESIM_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE stridesim_${component})
  add_dependencies(all_fuzzers fuzz_${name})
endfunction()

stridesim_fuzzer(onnx formats)
stridesim_fuzzer(tensor formats)
stridesim_fuzzer(csv formats)
stridesim_fuzzer(yaml formats)
stridesim_fuzzer(cfg formats)
stridesim_fuzzer(schedule formats)
stridesim_fuzzer(program isa)
