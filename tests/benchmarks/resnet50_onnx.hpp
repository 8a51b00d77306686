#pragma once

#include <string>

namespace stridesim::test {

/// The shipped resnet50 as an ONNX file's bytes, for any program to run. As in an exported model,
/// the batch norms are folded. The weights are seeded noise, and the input is `image`.
std::string resnet50_onnx();

}  // namespace stridesim::test
