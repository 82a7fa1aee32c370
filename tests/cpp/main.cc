#include <gtest/gtest.h>

#include "restride/executor.h"
#include "support/crash_note.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  restride::test::CrashNote::install_signal_handlers();
  restride::set_num_threads(3);  // so that work is shared, and unevenly, on any machine
  return RUN_ALL_TESTS();
}
