find_package(verilator REQUIRED)

# The package must come first.
set(package ${PROJECT_SOURCE_DIR}/models/rtl/stream_pkg.sv)
file(GLOB blocks CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/rtl/*.sv)
list(REMOVE_ITEM blocks ${package})

# Verilator's code is held to neither our warnings nor our lint.
add_library(stridesim_rtl STATIC)
target_compile_options(stridesim_rtl PRIVATE -w -O0)
set_target_properties(stridesim_rtl PROPERTIES SYSTEM ON)

# Makes the class V<name> from a top module, its parameters and the macros (-D) of its limits.
function(stridesim_verilate name top)
  list(TRANSFORM ARGN PREPEND -G REGEX "^[^-]")
  verilate(stridesim_rtl PREFIX V${name} TOP_MODULE ${top} SOURCES ${package} ${blocks} load_stream.sv
    DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated/${name}
    VERILATOR_ARGS -Wall --x-initial unique ${ARGN})
endfunction()

# load_stream_test.cpp gives the model the same parameters.
stridesim_verilate(Narrow load_stream BeatBytes=8 BurstBytes=64 Merges=1 InFlight=4 FifoBeats=16)
stridesim_verilate(Unmerged load_stream BeatBytes=16 BurstBytes=256 Merges=0 InFlight=16 FifoBeats=64)
stridesim_verilate(Wide load_stream BeatBytes=64 BurstBytes=1024 Merges=1 InFlight=32 FifoBeats=512)

stridesim_verilate(PlainRuns run_generator "Windows=1'b0")
stridesim_verilate(WindowRuns run_generator)
stridesim_verilate(Addresses input_addresses)
stridesim_verilate(LimitedAddresses input_addresses -DMAX_KERNEL=3)

stridesim_verilate(LinesNone window_generator Rows=18)
stridesim_verilate(LinesDense window_generator Rows=18 "LargeStrides=1'b1")
stridesim_verilate(LinesSkip window_generator Rows=18 "Skips=1'b1")

# window_generator_test.cpp keeps to the same limits.
stridesim_verilate(PointwiseLines window_generator Rows=18 -DMAX_KERNEL=1)
stridesim_verilate(LimitedDense window_generator Rows=18 "LargeStrides=1'b1"
  -DMAX_STRIDE=4 -DMAX_KERNEL=2 -DMAX_DILATION=1)
stridesim_verilate(LimitedSkip window_generator Rows=18 "Skips=1'b1" -DMAX_STRIDE=3 -DMAX_KERNEL=3)
