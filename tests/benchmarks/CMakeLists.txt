# Eigen is built for this CPU, to be the strongest rival. Its namespace is renamed, or the linker
# could swap these instantiations with the portable ones in the libraries.
add_library(stridesim_eigen_product OBJECT rivals/eigen_product.cpp)
target_compile_options(stridesim_eigen_product PRIVATE -O3 -march=native -ffp-contract=fast)
target_compile_definitions(stridesim_eigen_product PRIVATE Eigen=NativeEigen)
target_link_libraries(stridesim_eigen_product PRIVATE Eigen3::Eigen)

add_library(stridesim_resnet50_onnx OBJECT resnet50_onnx.cpp)
target_link_libraries(stridesim_resnet50_onnx PUBLIC stridesim_base Onnx)

add_executable(print_resnet50 print_resnet50.cpp)
target_link_libraries(print_resnet50 PRIVATE stridesim_resnet50_onnx)

file(GLOB files CONFIGURE_DEPENDS *_benchmark.cpp)
add_executable(stridesim_benchmarks ${files})
target_link_libraries(stridesim_benchmarks PRIVATE
  stridesim_report stridesim_eigen_product stridesim_resnet50_onnx benchmark::benchmark_main)
