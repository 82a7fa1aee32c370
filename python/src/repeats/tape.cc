#include "repeats/tape.h"

#include "fusing/lazy.h"
#include "prefetch.h"
#include "repeats/known_move.h"

namespace restride::python {
namespace {

/// What a function may keep between calls. The rest of a longer call is recorded anew each time.
constexpr size_t kMaxTapeBytes = size_t{48} << 20;
/// Roughly: a node and an operand; and a word together with the index map that it may become.
constexpr size_t kBytesPerValue = 1024;
constexpr size_t kBytesPerKeyWord = 32;

int64_t last_serial = Lazy::kNoSerial;

Operand without_owner(Operand operand) {
  operand.owner.reset();
  return operand;
}

nb::object owner_of(std::span<PyObject* const> lazies) {
  if (lazies.size() == 1) return Lazy::of(lazies[0]).use().owner;
  nb::object owners = checked(PyTuple_New(std::ssize(lazies)));
  for (size_t i = 0; i < lazies.size(); ++i) {
    prefetch_ahead(lazies, i);
    PyTuple_SET_ITEM(owners.ptr(), i, Lazy::of(lazies[i]).use().owner.inc_ref().ptr());
  }
  return owners;
}

}  // namespace

nb::object Tape::Step::replay(const CallKey& key, const std::shared_ptr<ViewRecipe>& recipe) const {
  Lazy& first = Lazy::of(key.inputs().front());
  const nb::object owner = owner_of(key.inputs());
  const auto remake = [&](int part) {
    const int index = std::max(part, 0);
    Operand operand = results_[index];
    operand.owner = owner;
    nb::object lazy = first.derive(std::move(operand), recipe, part, may_copy_);
    Lazy::of(lazy).set_serial(first_serial_ + index);
    return is_disguised_ ? Lazy::of(lazy).disguised() : lazy;
  };
  if (!container_) return remake(Lazy::kWholeResult);
  nb::object parts = checked((container_ == &PyList_Type ? PyList_New : PyTuple_New)(std::ssize(results_)));
  for (int i = 0; i < std::ssize(results_); ++i)
    PySequence_Fast_ITEMS(parts.ptr())[i] = remake(i).release().ptr();
  return parts;
}

void Tape::rewind() {
  arguments_.erase(arguments_.begin() + std::ssize(addresses_), arguments_.end());
  steps_.resize(next_step_);
  addresses_.clear();
  next_step_ = used_bytes_ = 0;
}

bool Tape::take_room(size_t values, size_t key_words) {
  used_bytes_ += values * kBytesPerValue + key_words * kBytesPerKeyWord;
  return used_bytes_ <= kMaxTapeBytes;
}

nb::object Tape::stand_in(nb::handle array, QuickDescriber& describer,
                          const std::shared_ptr<Recording>& recording) {
  const std::optional<ArrayForm> form = ArrayForm::of(array.ptr(), describer);
  if (!form || !take_room(1, 0)) return {};
  const size_t at = addresses_.size();
  if (at == arguments_.size() || !arguments_[at].lazy.is_valid() || !form->is_spelled_by(arguments_[at].form))
    return overwrite_argument(array, describer, recording);
  if (const size_t ahead = at + kPrefetchDistance; ahead < arguments_.size()) {
    prefetch_object(arguments_[ahead].lazy.ptr());
    __builtin_prefetch(arguments_[ahead].input.node().get());
  }
  const Argument& argument = arguments_[at];
  addresses_.push_back(form->data);
  rebind(argument.input, form->data);
  Lazy& lazy = Lazy::of(argument.lazy);
  lazy.stand_for(array, MemorySpan::at(form->data, argument.range));
  return form->kind ? lazy.disguised() : argument.lazy;
}

nb::object Tape::overwrite_argument(nb::handle array, QuickDescriber& describer,
                                    const std::shared_ptr<Recording>& recording) {
  std::optional<Array> imported = import_if_recordable(array);
  const std::optional<ArrayForm> form = ArrayForm::of(array.ptr(), describer);  // Python code may have run
  if (!imported || !form) return {};
  decltype(Argument::form) words;
  form->spell(words);
  const ByteRange range = imported->view.desc.byte_range();
  nb::object stand_in = Lazy::for_argument(array, *std::move(imported), recording);
  Lazy& lazy = Lazy::checked_from(stand_in);
  Argument argument{nb::borrow(lazy.object()), lazy.operand().value, range, std::move(words)};
  const size_t at = addresses_.size();
  if (at == arguments_.size()) arguments_.push_back({{}, argument.input, {}, {}});
  addresses_.push_back(form->data);
  arguments_[at] = std::move(argument);
  lazy.set_serial(++last_serial);
  lazy.set_keeps_recording(false);
  return stand_in;
}

void Tape::release_arguments() {
  for (size_t i = 0; i < addresses_.size(); ++i) {
    if (i + kPrefetchDistance < addresses_.size())
      prefetch_object(arguments_[i + kPrefetchDistance].lazy.ptr());
    nb::object& lazy = arguments_[i].lazy;
    if (!lazy.is_valid()) continue;
    if (Py_REFCNT(lazy.ptr()) == 1 && Lazy::of(lazy).serial() != Lazy::kNoSerial) {
      Lazy::of(lazy).stand_down();
    } else {
      Lazy::of(lazy).set_keeps_recording(true);
      lazy.reset();
    }
  }
}

const Tape::Step* Tape::match(const CallKey& key) {
  if (next_step_ == steps_.size()) return nullptr;
  const Step& step = *steps_[next_step_];
  if (!std::ranges::equal(step.key_, key.words()) || !take_room(step.results_.size(), step.key_.size()))
    return nullptr;
  ++next_step_;
  return &step;
}

void Tape::overwrite(const CallKey& key, nb::handle made) {
  PyObject* const single = made.ptr();
  const std::span<PyObject* const> parts = is_list_or_tuple(made) ? items_of(made) : std::span(&single, 1);
  SmallVector<Lazy*, 8> lazies;
  for (PyObject* part : parts) {
    lazies.push_back(Lazy::from(part));
    if (!lazies.back() || lazies.back()->object().is(key.inputs().front())) return;
  }
  if (lazies.empty() || !take_room(lazies.size(), key.words().size())) return;
  if (next_step_ == steps_.size()) steps_.push_back(std::make_unique<Step>());
  Step& step = *steps_[next_step_++];
  step.key_.clear();  // so that it matches nothing if memory runs out
  step.results_.clear();
  step.first_serial_ = last_serial + 1;
  for (Lazy* lazy : lazies) {
    step.results_.push_back(without_owner(lazy->operand()));
    lazy->set_serial(++last_serial);
  }
  step.container_ = !is_list_or_tuple(made) ? nullptr : PyList_Check(single) ? &PyList_Type : &PyTuple_Type;
  step.is_disguised_ = !Lazy::is_bare(parts[0]);
  step.makes_views_ = lazies[0]->is_view();
  step.may_copy_ = lazies[0]->may_copy();
  step.key_.assign(key.words().begin(), key.words().end());
}

nb::object Tape::repeat_ending(const CallKey& key, nb::handle skeleton) const {
  if (!ending_ || !std::ranges::equal(ending_key_, key.words())) return {};
  return ending_->run(addresses_.data(), skeleton, key);
}

void Tape::note_ending(const CallKey& key, std::span<const Operand> results) {
  ending_.reset();
  if (!std::ranges::equal(ending_key_, key.words()))
    return ending_key_.assign(key.words().begin(), key.words().end());
  std::vector<Value> inputs;
  inputs.reserve(addresses_.size());
  for (size_t i = 0; i < addresses_.size(); ++i) inputs.push_back(arguments_[i].input);
  ending_ = KnownMove::find(inputs, results, key.out());
}

}  // namespace restride::python
