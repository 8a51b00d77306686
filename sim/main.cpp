#include "cli/cli.hpp"

int main(int argc, char** argv) { return stridesim::cli::run(argc, argv); }
