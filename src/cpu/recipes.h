// The three kernel families, each as an attempt to reshape a band so that its kernel can run it.
#pragma once

#include <optional>

#include "cpu/move.h"

namespace restride::cpu {

/// What the choices for one pass depend on, besides the band.
struct Setting {
  const Kernels& kernels;
  const fuse::Program& program;
  Residence residence;
};

struct Choice {
  Band band;
  Recipe recipe;
  /// What was cut off to make loops divide. These bands get a choice of their own.
  std::vector<Band> leftovers;
};

/// Applies to any band of one row.
double cost_of_runs(const Band& band, const Kernels& kernels);
Recipe make_runs(const Band& band, const Kernels& kernels, double cost);

/// Applies where a loop steps from each element of a row to its neighbour in the source.
std::optional<Choice> try_tile(const Band& band, const Setting& setting);

/// Applies to any band with a vector's worth of adjacent output. Gives up on reaching `cost_to_beat`.
std::optional<Choice> try_shuffle(const Band& band, const Permuter& permuter, const fuse::Program& program,
                                  double cost_to_beat);

/// Picks the cheapest family.
Choice choose_recipe(Band band, const Setting& setting);

}  // namespace restride::cpu
