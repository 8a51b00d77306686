#pragma once

#include "isa/hardware/hardware.hpp"

namespace stridesim::models {

/// The flow control of the delivery buffer. Each pixel takes a credit, whichever instruction it
/// belongs to. When none is left, delivery stops until they have all come back.
class DeliveryCredits {
 public:
  explicit DeliveryCredits(const isa::Hardware& hardware)
      : pixels_(hardware.output_delivery_pixels), return_cycles_(hardware.output_credit_cycles) {}

  /// The cycles for which `pixels` more wait for credits, after the stage has been idle so long.
  int64_t take(int64_t pixels, int64_t idle_cycles) {
    if (pixels_ == 0) return 0;
    if (idle_cycles >= return_cycles_) left_ = pixels_;
    const int64_t returns = pixels > left_ ? ceil_div(pixels - left_, pixels_) : 0;
    left_ += returns * pixels_ - pixels;
    return returns * return_cycles_;
  }

 private:
  int64_t pixels_;
  int64_t return_cycles_;
  int64_t left_ = pixels_;
};

}  // namespace stridesim::models
