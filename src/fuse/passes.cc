#include "fuse/passes.h"

#include "fuse/scatter.h"
#include "fuse/workspace.h"
#include "tensor/shape.h"

namespace restride::fuse {

size_t Passes::add(Store store) {
  size_t pass = 0;
  for (const Piece& piece : store.pieces) {
    const Source& source = program_.sources[piece.source];
    if (source.place.space == Space::workspace)
      pass = std::max(pass, pass_of_cut_at_[source.readable.begin] + 1);
  }
  if (pass == program_.passes.size()) program_.passes.emplace_back();
  program_.passes[pass].push_back(std::move(store));
  return pass;
}

Piece Passes::cut(Pieces value, const TensorDesc& desc, const char* next_operation) {
  const Place workspace{Space::workspace, 0};
  const int64_t offset = program_.workspace_size;
  program_.workspace_size += room_for(desc);
  if (program_.workspace_size > kMaxBytes)
    fail(next_operation, "the chain needs more than 2^60 bytes between its passes");
  const size_t pass = add(
      {workspace, desc.dtype(), scatter(std::move(value), desc.shape(), desc.strides(), offset, SIZE_MAX)});
  program_.cuts.push_back({next_operation, desc, pass});
  pass_of_cut_at_[offset] = pass;

  const int source = sources_.add(workspace, desc.dtype(), {offset, offset + desc.byte_size()});
  Piece stored = strided_piece(source, desc.shape(), desc.strides());
  stored.src = offset;
  return stored;
}

void Passes::finish() {
  if (program_.passes.size() == 1) {  // a later slice can drop all that was read from a cut
    std::erase_if(program_.passes.front(),
                  [](const Store& store) { return store.target.space == Space::workspace; });
    program_.cuts.clear();
    program_.workspace_size = 0;
  }
  if (program_.cuts.size() > 1) reuse_workspace(program_);
}

}  // namespace restride::fuse
