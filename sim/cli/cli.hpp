#pragma once

namespace stridesim::cli {

/// The whole program. Gives the exit status.
int run(int argc, const char* const* argv);

}  // namespace stridesim::cli
