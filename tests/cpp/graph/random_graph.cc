#include "graph/random_graph.h"

namespace restride::test {
namespace {

constexpr int64_t kMaxElements = 4000;

class Builder {
 public:
  Builder(RandomGraph& graph, const Random& random)
      : graph_(graph), network_(graph.network), random_(random) {}

  void run() {
    for (int64_t i = random_.between(1, 2); i > 0; --i) values_.push_back(source(random_shape()));
    for (int64_t i = random_.between(3, 28); i > 0; --i)
      random_.between(0, 9) < 4 ? add_kernel() : add_move();
    for (int64_t i = random_.between(1, 3); i > 0; --i) {
      const Value x = pick();
      network_.output(name(), x, random_desc(x.dtype(), x.shape(), false), random_.pick<int64_t>({1, 1, 64}));
    }
    graph_.options = {.fast_capacity = random_.pick<int64_t>({0, 0, 256, 1024, 4096}),
                      .alignment = random_.pick<int64_t>({1, 16, 64}),
                      .pin_ratio = random_.pick({1.0, 2.0, 16.0}),
                      .keep_constant_parts = random_.one_in(4),
                      .time_limit = 0};
  }

 private:
  std::string name() { return "n" + std::to_string(++names_); }
  int64_t axis_of(const Value& x) { return random_.between(0, x.rank() - 1); }

  // Mostly a recent one, so that chains form.
  Value pick() {
    const int64_t last = std::ssize(values_) - 1;
    return values_[random_.between(random_.one_in(4) ? 0 : std::max<int64_t>(last - 2, 0), last)];
  }

  Dims random_shape() {
    Dims shape;
    for (int64_t i = random_.between(1, 4); i > 0; --i)
      shape.push_back(random_.pick<int64_t>({1, 1, 2, 3, 4, 4, 6, 8}));
    return shape;
  }

  Layout random_layout(size_t rank) {
    constexpr const char* kUsual[][3] = {{"a", "A4a", "A2a"},
                                         {"ba", "aB4b", "Ba2b"},
                                         {"acb", "aBc4b", "Bac4b"},
                                         {"acdb", "aBcd4b", "ABcd2b2a2b"}};
    if (rank == 0 || rank > 4 || !has_layouts_ || random_.one_in(4)) return {};
    return kUsual[rank - 1][random_.one_in(5) ? random_.between(0, 2) : usual_layout_];
  }

  Port random_port(DType dtype, const Dims& shape) {
    Port port{random_layout(shape.size())};
    if (random_.one_in(8)) port.alignment = random_.pick<int64_t>({8, 16, 128});
    if (random_.between(0, 3) < leniency_) {
      port.strides = random_.one_in(2) ? Port::any().strides : Port::inner().strides;
    } else if (random_.one_in(3)) {
      const Dims extents = TensorDesc(dtype, shape, port.layout).physical_shape();
      port.strides.resize(extents.size());
      int64_t packed = dtype.size();
      for (size_t i = extents.size(); i-- > 0;) {
        const Stride rule = random_.pick({Stride::compact(), Stride::compact(), Stride::any(), Stride::any(),
                                          Stride::aligned(random_.pick<int64_t>({8, 12, 16})),
                                          Stride::fixed(packed * random_.between(1, 2))});
        port.strides[i] = rule;
        if (extents[i] > 1)
          packed =
              extents[i] * (rule.bytes == 0 ? packed : (packed + rule.bytes - 1) / rule.bytes * rule.bytes);
      }
    }
    return port;
  }

  TensorDesc random_desc(DType dtype, const Dims& shape, bool may_repeat) {
    if (!random_.one_in(4)) return {dtype, shape, random_layout(shape.size())};
    Dims strides(shape.size());
    int64_t packed = dtype.size();
    for (const int64_t axis : random_.permutation(std::ssize(shape))) {
      strides[axis] = packed * random_.pick<int64_t>({1, 1, 2, -1, may_repeat ? 0 : 1});
      packed = std::max(packed, std::abs(strides[axis]) * shape[axis]);
    }
    return TensorDesc::strided(dtype, shape, strides);
  }

  Value source(const Dims& shape, std::optional<DType> type = {}) {
    const DType dtype = type.value_or(dtype_);
    switch (random_.between(0, 9)) {
      case 0:
      case 1: return network_.input(name(), random_desc(dtype, shape, true), random_.pick<int64_t>({1, 64}));
      case 2: {
        const TensorDesc dense(dtype, shape);
        std::vector<uint64_t>& words = graph_.constants.emplace_back(dense.byte_size() / 8 + 1);
        for (uint64_t& word : words) word = random_.next();
        return network_.constant(name(), {static_cast<const void*>(words.data()), dense});
      }
      case 3: return full(dtype, shape, 7);
      default: return network_.add({name(), {}, {random_output(dtype, shape)}})[0];
    }
  }

  KernelOutput random_output(DType dtype, const Dims& shape) {
    return {dtype, shape, random_port(dtype, shape), {}, random_.one_in(3)};
  }

  void add_kernel() {
    Kernel kernel{name()};
    for (int64_t i = random_.pick({1, 1, 1, 2, 3}); i > 0; --i) {
      const Value x = pick();
      kernel.inputs.emplace_back(x, random_port(x.dtype(), x.shape()));
    }
    for (int64_t i = random_.pick({0, 1, 1, 1, 1, 2}); i > 0; --i) {
      const int like = static_cast<int>(random_.between(0, std::ssize(kernel.inputs) - 1));
      const auto& [x, port] = kernel.inputs[like];
      const bool is_elementwise = !random_.one_in(4);
      KernelOutput output =
          is_elementwise ? random_output(x.dtype(), x.shape()) : random_output(dtype_, random_shape());
      if (is_elementwise && !random_.one_in(3)) output.in_place = like;
      if (is_elementwise && random_.one_in(2)) output.port = port;
      kernel.outputs.push_back(output);
    }
    if (random_.one_in(5))
      kernel.scratch = {random_.between(1, 300), random_.pick<int64_t>({1, 256}), random_.one_in(2)};
    for (const Value& result : network_.add(std::move(kernel))) values_.push_back(result);
  }

  void add_move() {
    const Value x = pick();
    for (Value& result : x.rank() == 0 ? std::vector{expand_dims(x, {0})} : moved(x)) {
      if (result.size() > kMaxElements || result.rank() > 5 || (result.size() == 0 && !random_.one_in(4)))
        continue;
      if (random_.one_in(12)) {
        const Value declared = network_.declare(name(), result.dtype(), result.shape());
        network_.define(declared, result);
        result = declared;
      }
      values_.push_back(result);
    }
  }

  std::vector<Value> moved(const Value& x) {
    const int64_t axis = axis_of(x);
    const int64_t extent = x.shape()[axis];
    if (x.size() == 0) return {joined(x, axis)};
    switch (random_.between(0, 19)) {
      case 0:
      case 1:
      case 2: return split_at(x, {extent > 4 && random_.one_in(2) ? 4 : random_.between(0, extent)}, axis);
      case 3: return {window(x)};
      case 4: return {flip(x, {axis})};
      case 5:
      case 6: return {transpose(x, random_.permutation(x.rank()))};
      case 7: return {random_.one_in(2) ? expand_dims(x, {axis}) : squeeze(x)};
      case 8: return {extent % 2 == 0 ? reshape(x, {2, -1, extent / 2}) : reshape(x, {extent, -1})};
      case 9:
      case 10: return {padded(x)};
      case 11:
      case 12: return {embedded(x)};
      case 13: return {rare(x, axis)};
      default: return {joined(x, axis)};
    }
  }

  Value window(const Value& x) {
    Dims offsets;
    Dims sizes;
    Dims steps;
    for (const int64_t extent : x.shape()) {
      offsets.push_back(random_.one_in(2) ? 0 : random_.between(0, extent - 1));
      steps.push_back(random_.pick({1, 1, 1, 2}));
      sizes.push_back((extent - offsets.back() - 1) / steps.back() + 1);
    }
    return slice(x, offsets, sizes, steps);
  }

  Value padded(const Value& x) {
    std::vector<PadWidth> widths(x.rank());
    for (int64_t i = random_.between(1, 2); i > 0; --i)
      widths[axis_of(x)] = {random_.pick({0, 1, 2, 4}), random_.pick({0, 1, 4, 9})};
    if (random_.one_in(2)) return pad_with(x, widths, {PadValue{1, 2}});
    return pad(x, widths, random_.pick({PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}));
  }

  Value embedded(const Value& x) {
    std::vector<EmbedPart> parts{{x, Dims(x.rank())}};
    Dims shape = x.shape();
    for (int64_t i = random_.between(0, 2); i > 0; --i) {
      const int64_t axis = axis_of(x);
      EmbedPart part{companion(x, axis), Dims(x.rank())};
      part.offsets[axis_of(x)] = random_.between(0, 1);
      part.offsets[axis] = shape[axis] + random_.pick({0, 0, 1, 4});
      for (int j = 0; j < x.rank(); ++j)
        shape[j] = std::max(shape[j], part.offsets[j] + part.value.shape()[j]);
      parts.push_back(part);
    }
    shape[axis_of(x)] += random_.between(0, 2);
    const bool is_stale = random_.one_in(6);
    graph_.has_stale_border |= is_stale;
    return network_.embed(parts, shape, is_stale ? std::nullopt : std::optional<Scalar>(3));
  }

  Value rare(const Value& x, int64_t axis) {
    const int64_t extent = x.shape()[axis];
    switch (random_.between(0, 6)) {
      case 0: return roll(x, {1}, {axis});
      case 1: return take(x, {extent - 1, 0, extent / 2}, axis);
      case 2: return tile(x, {2});
      case 3: return repeat(x, {2}, axis);
      case 4: return sliding_windows(x, {(extent + 1) / 2}, {axis});
      case 5: return astype(x, x.dtype() == f32 ? f64 : x.dtype() == f64 ? f64 : f32);
      default:
        Dims shape = x.shape();
        shape.insert(0, 3);
        return broadcast_to(x, shape);
    }
  }

  // Something to put next to `x`: often a value that is in use already.
  Value companion(const Value& x, int64_t axis) {
    Dims shape = x.shape();
    for (int attempt = 0; attempt < 3; ++attempt) {
      Value other = pick();
      if (other.rank() == x.rank()) shape[axis] = other.shape()[axis];
      if (other.shape() == shape && other.dtype() == x.dtype() &&
          (other.node() != x.node() || random_.one_in(4)))
        return other;
    }
    shape[axis] = random_.pick({1, 2, 4});
    return values_.emplace_back(source(shape, x.dtype()));
  }

  // Often repeats the operands of the last concat, as DenseNet does.
  Value joined(const Value& x, int64_t axis) {
    if (last_joined_.empty() || last_joined_.size() > 5 || !random_.one_in(4)) {
      last_joined_ = {x};
      last_axis_ = axis;
    }
    for (int64_t i = random_.between(1, 2); i > 0; --i) {
      const Value other = companion(last_joined_.front(), last_axis_);
      last_joined_.insert(random_.one_in(3) ? last_joined_.begin() : last_joined_.end(), other);
    }
    return concatenate(last_joined_, last_axis_);
  }

  RandomGraph& graph_;
  Network& network_;
  Random random_;
  const DType dtype_ = random_.pick({u8, i16, i32, f32});
  const bool has_layouts_ = random_.one_in(3);
  const int64_t usual_layout_ = random_.between(0, 1);
  const int64_t leniency_ = random_.between(0, 4);
  std::vector<Value> values_;
  std::vector<Value> last_joined_;
  int64_t last_axis_ = 0;
  int names_ = 0;
};

}  // namespace

RandomGraph::RandomGraph(const Random& random) { Builder(*this, random).run(); }

}  // namespace restride::test
