// A graph as the caller built it: what the planner and the validator both start from.
#pragma once

#include "graph/containers.h"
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
  int first_leaf;  // its outputs are the leaves from this one on
};

struct Embed {
  std::vector<EmbedPart> parts;  // none is empty
  std::optional<Scalar> border;
};

/// What a placeholder value stands for. Constants need no entry: they carry their address.
struct Leaf {
  enum class Role : uint8_t { input, computed, declared, embed };

  Value value;
  Role role;
  int index;     // in the list for its role
  int port = 0;  // of its kernel
};

/// What the graph knows of a node.
struct Note {
  Value value;  // keeps the key alive
  int leaf = -1;
  Label label = {};  // none, if its name is empty
};

}  // namespace graph

struct Graph::Impl {
  const graph::Leaf* leaf_of(const Node* node) const {
    const graph::Note* note = notes.find(node);
    return note == nullptr || note->leaf < 0 ? nullptr : &leaves[note->leaf];
  }
  const graph::Label* label_of(const Node* node) const {
    const graph::Note* note = notes.find(node);
    return note == nullptr || note->label.name.empty() ? nullptr : &note->label;
  }

  std::vector<graph::External> inputs;
  std::vector<graph::External> outputs;
  std::vector<graph::AddedKernel> kernels;
  std::vector<graph::Embed> embeds;
  std::vector<std::optional<Value>> definitions;
  std::vector<graph::Leaf> leaves;
  graph::NodeMap<graph::Note> notes;
};

}  // namespace restride
