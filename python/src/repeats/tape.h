#pragma once

#include <memory>
#include <vector>

#include "arrays/array.h"
#include "repeats/call_key.h"

namespace restride::python {

class KnownMove;
struct ViewRecipe;

/// What the last call of a fused function recorded, step by step, on arrays that have an `ArrayForm`.
///
/// The function runs on every call, but mostly does just what it did before. Where a step has the key of the
/// one at its place on the tape, it takes over that one's values; if the results are then those of the last
/// call, so is the plan. Keys name lazy values by serial numbers, and a step that differs gives its values
/// new ones, so all that depends on it is recorded anew.
///
/// The values read the arguments through inputs that each call rebinds, so a tape serves one call at a time.
class Tape {
 public:
  /// One operation.
  class Step {
   public:
    bool makes_views() const { return makes_views_; }
    /// New lazy values like the ones that it made: one, or several. `recipe` is null unless they are views.
    nb::object replay(const CallKey& key, const std::shared_ptr<ViewRecipe>& recipe) const;

   private:
    friend class Tape;

    std::vector<int64_t> key_;
    std::vector<Operand> results_;  // with no owners
    int64_t first_serial_ = 0;
    const PyTypeObject* container_ = nullptr;
    bool is_disguised_ = false;
    bool makes_views_ = false;
    bool may_copy_ = false;
  };

  /// Forgets what the call that has ended did not come to, and goes back to the start.
  void rewind();

  /// Roughly, for the last call.
  size_t used_bytes() const { return used_bytes_; }

  /// What the function sees for its next argument. Null if the tape cannot hold that.
  nb::object stand_in(nb::handle array, QuickDescriber& describer,
                      const std::shared_ptr<Recording>& recording);

  /// Lets go of the arrays, once the recording has let go of the lazy values.
  void release_arguments();

  /// Passes the next step and returns it, if it has this key. Otherwise null.
  const Step* match(const CallKey& key);
  /// Makes the next step an operation with this key, if what it `made` is new lazy values: one, or a list or
  /// tuple of them.
  void overwrite(const CallKey& key, nb::handle made);

  /// The results in the holes of `skeleton`, if a call has ended with this key before. Otherwise null.
  nb::object repeat_ending(const CallKey& key, nb::handle skeleton) const;
  /// Notes results that have just been evaluated.
  void note_ending(const CallKey& key, std::span<const Operand> results);

 private:
  struct Argument {
    /// Null if it has outlived its call.
    nb::object lazy;
    Value input;
    ByteRange range;
    SmallVector<int64_t, 10> form;
  };

  nb::object overwrite_argument(nb::handle array, QuickDescriber& describer,
                                const std::shared_ptr<Recording>& recording);
  bool take_room(size_t values, size_t key_words);

  std::vector<Argument> arguments_;
  /// One for each argument of this call so far.
  std::vector<const void*> addresses_;
  std::vector<std::unique_ptr<Step>> steps_;
  size_t next_step_ = 0;
  size_t used_bytes_ = 0;
  std::vector<int64_t> ending_key_;
  /// Null until two calls in a row have ended alike.
  std::shared_ptr<const KnownMove> ending_;
};

}  // namespace restride::python
