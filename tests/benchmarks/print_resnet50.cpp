// Prints ResNet-50 as an ONNX file, which scripts/performance gives to stridesim and onnxruntime.
#include <iostream>

#include "tests/benchmarks/resnet50_onnx.hpp"

int main() { return std::cout << stridesim::test::resnet50_onnx() << std::flush ? 0 : 1; }
