// A graph as the caller built it: what the planner and the validator both start from.
#pragma once

#include <unordered_map>

#include "ops/node.h"
#include "restride/graph.h"

namespace restride {
namespace graph {

struct Label {
  std::string name;
  Tags tags;
};

/// An input or an output.
struct External {
  Label label;
  Value value;
  TensorDesc desc;
  int64_t alignment;
};

struct AddedKernel {
  Label label;
  Kernel spec;
  std::vector<Value> results;
};

struct Embed {
  std::vector<EmbedPart> parts;  // none is empty
  std::optional<Scalar> border;
};

/// What a placeholder value stands for. Constants need no entry: they carry their address.
struct Leaf {
  enum class Role : uint8_t { input, computed, declared, embed };

  Value value;  // keeps the key alive
  Role role;
  int index;     // in the list for its role
  int port = 0;  // of its kernel
};

}  // namespace graph

struct Graph::Impl {
  const graph::Leaf* leaf_of(const Node* node) const {
    const auto found = leaves.find(node);
    return found == leaves.end() ? nullptr : &found->second;
  }
  const graph::Label* label_of(const Node* node) const {
    const auto found = labels.find(node);
    return found == labels.end() ? nullptr : &found->second.second;
  }

  std::vector<graph::External> inputs;
  std::vector<graph::External> outputs;
  std::vector<graph::AddedKernel> kernels;
  std::vector<graph::Embed> embeds;
  std::vector<std::optional<Value>> definitions;
  std::unordered_map<const Node*, graph::Leaf> leaves;
  std::unordered_map<const Node*, std::pair<Value, graph::Label>> labels;
};

}  // namespace restride
