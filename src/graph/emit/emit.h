#pragma once

#include "graph/draft.h"

namespace restride::graph {

/// Compiles a draft's moves, packs its trees, and writes it all down.
Schedule emit(Draft draft);

/// In the schedule's own step numbers, which leave out the setup. `kept` allocations are live throughout.
void measure_lifetimes(Schedule& schedule, Span<int> kept);

/// Accounts for the bytes of one fill, by reason. A tensor's fills draw on `remaining`, its shortfalls.
std::vector<Schedule::Copy> explain(const Draft& draft, const Fill& fill, std::vector<Shortfall>& remaining);

std::string name_of(const Draft& draft, int id);

}  // namespace restride::graph
