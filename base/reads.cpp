#include "base/reads.hpp"

#include <utility>

namespace stridesim {
namespace {

thread_local const ReadObserver* read_observer = nullptr;

}  // namespace

void observe_reads(const ReadObserver& observer, const std::function<void()>& action) {
  struct Restorer {
    const ReadObserver* outer;
    ~Restorer() { read_observer = outer; }
  };
  const Restorer restorer{std::exchange(read_observer, &observer)};
  action();
}

void note_opened(const OpenedFile& file) {
  if (read_observer != nullptr && read_observer->on_open) read_observer->on_open(file);
}

void note_failed_read(const Error& failure) {
  if (read_observer != nullptr && read_observer->on_failure) read_observer->on_failure(failure);
}

}  // namespace stridesim
