#include <gmock/gmock.h>

#include <cstdlib>

// SystemC's library refers to this entry point, though nothing here starts through it.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

int main(int argc, char** argv) {
  setenv("RC_PARAMS", "seed=1", /*overwrite=*/0);  // Property tests repeat unless told otherwise.
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
