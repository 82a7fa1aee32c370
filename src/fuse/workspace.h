#pragma once

#include "fuse/program.h"

namespace restride::fuse {

/// The bytes of the workspace that a cut takes.
int64_t room_for(const TensorDesc& cut);

/// Moves the cuts, which lie one after another, into the room of those that no pass reads any more. A chain
/// of any length then needs only what its neighbouring passes do.
void reuse_workspace(Program& program);

}  // namespace restride::fuse
