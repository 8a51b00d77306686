#include "graph/constant.hpp"

#include <mutex>
#include <utility>

#include "base/element.hpp"

namespace stridesim::graph {

struct Constant::State {
  struct Stored {
    ElementType type = ElementType::fp32;
    int64_t count = 0;
    ReadBytes read;
  };

  std::mutex mutex;
  std::function<Tensor()> make;
  Stored stored;  ///< Until the tensor is made.
  Tensor tensor;
};

Constant::Constant(Tensor tensor) : state_(std::make_shared<State>()) {
  state_->tensor = std::move(tensor);
}

Constant::Constant(std::function<Tensor()> make) : state_(std::make_shared<State>()) {
  state_->make = std::move(make);
}

Constant::Constant(ElementType type, Shape shape, ReadBytes read)
    : state_(std::make_shared<State>()) {
  state_->stored = {type, element_count(shape), std::move(read)};
  state_->make = [&stored = state_->stored, shape = std::move(shape)] {
    Tensor tensor(stored.type, shape);
    stored.read(0, {tensor.data(), tensor.data() + stored.count * bytes_of(stored.type)});
    return tensor;
  };
}

const Tensor& Constant::get() const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->make) {
    state_->tensor = state_->make();
    state_->make = nullptr;  // Lets go of what it was made from.
    state_->stored = {};
  }
  return state_->tensor;
}

ConstantReader::ConstantReader(const Constant& constant) {
  {
    const std::scoped_lock lock(constant.state_->mutex);
    const Constant::State::Stored& stored = constant.state_->stored;
    type_ = stored.type;
    count_ = stored.count;
    read_ = stored.read;
  }
  if (read_) return;
  held_ = constant.get();
  type_ = held_.type();
  count_ = held_.count();
}

const std::byte* ConstantReader::elements(int64_t first, int64_t count) {
  const int64_t size = bytes_of(type_);
  if (!read_) return std::as_const(held_).data() + first * size;
  if (held_.data() == nullptr || held_.count() < count) held_ = Tensor(type_, {count});
  read_(first * size, {held_.data(), held_.data() + count * size});
  return held_.data();
}

}  // namespace stridesim::graph
