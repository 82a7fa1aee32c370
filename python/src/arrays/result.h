// Running values, into new arrays or into the caller's.
#pragma once

#include <span>
#include <vector>

#include "arrays/gpu.h"
#include "gil_release.h"

namespace restride::python {

inline Site site_of(const Operand& operand) { return {operand.device, operand.kind}; }

/// How a new array lies: as a result does, or just as the framework's own would, because it stands in for
/// that.
enum class Storage { result, stand_in };

/// Where one result goes.
class Destination {
 public:
  /// New memory, for a result of this kind.
  Destination(TensorDesc desc, const ElementType& type, const Kind* kind, Device device = {});
  /// `out`, or new memory if it is null or None. Checks that `out` can take `result`.
  static Destination of(const Operand& result, nb::handle out, std::string_view operation,
                        Storage storage = Storage::result);

  const View& view() const { return array_.view; }
  const nb::object& owner() const { return array_.owner; }
  /// The array for the caller. JAX may copy at this point, so the data must be there. Call it once.
  nb::object finish() const;

 private:
  Destination(Array array, nb::handle out) : array_(std::move(array)), out_(nb::borrow(out)) {}

  nb::object on_gpu_;  // the new array, where its library has made it
  Array array_;
  nb::object out_;
};

nb::object evaluate(const Operand& result, nb::handle out = {}, std::string_view operation = "copy",
                    Storage storage = Storage::result);

/// Evaluates all of `results` in one pass. `outs` is empty or has an entry for each.
std::vector<nb::object> evaluate(std::span<const Operand> results, std::span<const nb::object> outs,
                                 std::string_view operation, Storage storage = Storage::result);

/// A copy that nothing else can change.
Operand snapshot(const Operand& operand);

}  // namespace restride::python
