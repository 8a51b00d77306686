#pragma once

#include <string>

#include "base/element.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::formats {

/// Reads a NumPy .npy file or an ONNX .pb tensor.
Tensor load_tensor(const std::string& path);

void save_npy(const std::string& path, const Tensor& tensor);

}  // namespace stridesim::formats
