#include "isa/verifier/claims.hpp"

#include "isa/verifier/limits.hpp"
#include "isa/verifier/well_formed.hpp"

namespace stridesim::isa {
namespace {

/// A total over the program, which stays within kWorkLimit.
class Tally {
 public:
  void add(const char* what, int64_t amount) {
    check_range(what, amount, 0, kWorkLimit - total_);
    total_ += amount;
  }

  void add(const Traffic& traffic) {
    add("read_bytes", traffic.read_bytes);
    add("write_bytes", traffic.write_bytes);
  }

 private:
  int64_t total_ = 0;
};

int64_t checked_macs(const Product& product) {
  const Shape sizes{product.pixels,  product.groups,   product.channels,
                    product.filters, product.tap_rows, product.row_taps};
  for (const int64_t size : sizes) check_range("a size in a layer's products", size, 1, kWorkLimit);
  check_sparsity(product.sparsity);
  return element_count(sizes);
}

}  // namespace

void check_claims(const Program& program) {
  Tally macs;
  Tally operations;
  Tally bytes;
  bytes.add(program.traffic);
  for (const Layer& layer : program.layers) {
    macs.add("a layer's macs", layer.macs);
    for (const Product& product : layer.work.products) {
      operations.add("a layer's products", checked_macs(product));
    }
    operations.add("a layer's vector_elements", layer.work.vector_elements);
    bytes.add(layer.work.traffic);
    bytes.add(layer.work.compulsory);
    bytes.add("a layer's off_chip_bytes", layer.work.off_chip_bytes);
    check_range("a layer's peak_sram_bytes", layer.peak_sram_bytes, 0, kFieldLimit);
  }
}

}  // namespace stridesim::isa
