#pragma once

#include <vector>

#include "arrays/kind.h"

namespace restride::python {

class Lazy;

/// The disguises of the values on a tape, kept from call to call: a new one costs more than the rest of a
/// step.
///
/// Until the call ends they keep their lazy values alive, which would then be evaluated for nobody. So a call
/// that evaluates anything gives them up first.
class SpareDisguises {
 public:
  /// A disguise for a value with a serial number, which settles its geometry.
  nb::object disguise(const Lazy& lazy, bool is_grad_enabled);
  /// Until `resume`.
  void give_up();
  /// Ends a call. Keeps those on which the function has left no trace, without their lazy values.
  void take_back();
  /// Starts another.
  void resume() { has_given_up_ = false; }

 private:
  struct Spare {
    int64_t serial = 0;
    bool is_grad_enabled = false;
    const Kind* kind = nullptr;
    nb::object disguise;
  };

  std::vector<Spare> spares_;
  size_t next_ = 0;
  bool has_given_up_ = false;
};

}  // namespace restride::python
