#include "base/huge_pages.hpp"
#include "cli/cli.hpp"

// The loader calls this before the libraries' initialisers, of which SystemC's fills 3 MiB.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries =
    &stridesim::grow_heap_into_huge_pages;

int main(int argc, char** argv) { return stridesim::cli::run(argc, argv); }
