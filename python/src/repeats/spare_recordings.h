#pragma once

#include <memory>
#include <vector>

#include "arguments/signature.h"

namespace restride::python {

class Recording;

/// The recordings of a function's last calls, kept for their tapes: one for each of some shapes, since a
/// network calls one function at several scales.
class SpareRecordings {
 public:
  /// Tells calls apart by the shapes of their first arrays. A wrong guess costs only time.
  static uint64_t label_of(const CallArguments& arguments);

  /// An open recording, with the tape that has this label unless another call is using it.
  std::shared_ptr<Recording> take(uint64_t label);
  /// Keeps a closed one. If a lazy value has outlived the call, that keeps the recording, but not the tape.
  void give_back(uint64_t label, std::shared_ptr<Recording> recording);

 private:
  struct Spare {
    uint64_t label = 0;
    std::shared_ptr<Recording> recording = {};
  };

  Spare& place_of(uint64_t label);

  std::vector<Spare> spares_;
  size_t oldest_ = 0;
  /// Going by the last call.
  bool are_short_ = true;
};

}  // namespace restride::python
