#include "runner/timing.hpp"

int main() { return stridesim::runner::serve_as_timer(); }
