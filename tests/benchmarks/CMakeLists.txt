# Eigen is built for this CPU, to be the strongest rival. Its namespace is renamed, or the linker
# could swap these instantiations with the portable ones in the libraries.
add_library(stridesim_eigen_product OBJECT rivals/eigen_product.cpp)
target_compile_options(stridesim_eigen_product PRIVATE -O3 -march=native -ffp-contract=fast)
target_compile_definitions(stridesim_eigen_product PRIVATE Eigen=NativeEigen)
target_link_libraries(stridesim_eigen_product PRIVATE Eigen3::Eigen)

file(GLOB files CONFIGURE_DEPENDS *.cpp)
add_executable(stridesim_benchmarks ${files})
target_link_libraries(stridesim_benchmarks PRIVATE
  stridesim_models stridesim_eigen_product benchmark::benchmark_main)
