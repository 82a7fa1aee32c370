// How an engine describes its kernels to the planner.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "restride/value.h"

namespace restride {

/// What a kernel accepts as the stride of one axis. An axis of extent 1 satisfies every rule, and is skipped
/// when looking for the axis inside another.
struct Stride {
  enum class Rule : uint8_t { compact, any, aligned, fixed };

  /// The stride of the axis inside it times that axis's extent; for the innermost, the element size.
  static constexpr Stride compact() { return {Rule::compact, 0}; }
  /// Negative strides too, and 0 for an input.
  static constexpr Stride any() { return {Rule::any, 0}; }
  /// A positive multiple of `bytes`, and no less than the compact stride.
  static constexpr Stride aligned(int64_t bytes) { return {Rule::aligned, bytes}; }
  /// Exactly `bytes`.
  static constexpr Stride fixed(int64_t bytes) { return {Rule::fixed, bytes}; }

  Rule rule = Rule::compact;
  int64_t bytes = 0;

  friend bool operator==(const Stride&, const Stride&) = default;
};

/// What a kernel needs of one input or output. The default is a dense row-major tensor.
struct Port {
  /// Any strides.
  static Port any(const Layout& layout = {}) { return {layout, {Stride::any()}}; }
  /// Any strides, but the elements along the innermost axis in memory are adjacent.
  static Port inner(const Layout& layout = {}) { return {layout, {Stride::any(), Stride::compact()}}; }

  Layout layout = {};
  /// One rule for each axis of `TensorDesc::physical_shape()`, outermost first. The list is aligned at the
  /// right: its first rule also holds for all axes further out, and rules past the rank are dropped.
  /// Empty means compact.
  std::vector<Stride> strides = {};
  /// Of the first element's address, in bytes: a power of two.
  int64_t alignment = 1;

  friend bool operator==(const Port&, const Port&) = default;
};

struct KernelInput {
  KernelInput(Value input, Port needs = {}) : value(std::move(input)), port(std::move(needs)) {}

  Value value;
  Port port;
};

struct KernelOutput {
  DType dtype;
  Dims shape;
  Port port = {};
  /// An input of the same shape and element size that this output may overwrite. The kernel then gets the
  /// same address and strides for both.
  std::optional<int> in_place = {};
  /// Whether the kernel would rather write to the small memory of `PlanOptions::fast_capacity`.
  bool prefers_fast = false;
  /// By default the kernel's, with ":1" and so on for its later outputs.
  std::string name = {};
};

/// Memory that a kernel has to itself while it runs.
struct Scratch {
  int64_t bytes = 0;
  int64_t alignment = 1;
  bool prefers_fast = false;
};

/// The arguments of one call, valid until it returns. Each view has its port's layout.
struct KernelCall {
  /// Kernels are numbered in the order in which they were added.
  int kernel;
  std::span<const ConstView> inputs;
  std::span<const View> outputs;
  std::span<std::byte> scratch;
};

/// Must write every element of its outputs, zeros to the unused lanes of blocks, and nothing between the
/// elements. Exceptions pass through `Runner::run`.
using KernelFunction = std::function<void(const KernelCall&)>;

/// The caller's own notes on an operation, such as a batch index. Copies report those of their origin.
using Tags = std::map<std::string, std::string>;

struct Kernel {
  std::string name;
  std::vector<KernelInput> inputs = {};
  std::vector<KernelOutput> outputs = {};
  /// May be empty if the schedule is only read, or is run by the engine's own executor.
  KernelFunction run = {};
  Scratch scratch = {};
  Tags tags = {};
};

}  // namespace restride
