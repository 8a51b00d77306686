#include "formats/tensor/file.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/onnx/file.hpp"
#include "formats/tensor/npy.hpp"
#include "graph/graph.hpp"

namespace stridesim::formats {

Tensor load_tensor(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".pb") return read_onnx_tensor(path);
  if (extension != ".npy") throw Error(path, "a tensor is a NumPy .npy file or an ONNX .pb file");
  std::string content = read_file(path, graph::kElementLimit * bytes_of(ElementType::fp64));
  return within(path, [&] { return parse_npy(std::move(content)); });
}

void save_npy(const std::string& path, const Tensor& tensor) {
  write_file(path, format_npy(tensor));
}

}  // namespace stridesim::formats
