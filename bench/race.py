#!/usr/bin/env python3
"""Times restride, every installed peer and the speed limit on the same workloads, in one run.

A contender counts only where its output equals NumPy's bit for bit.
The exit status is 1 if restride's does not.
"""

import argparse
import dataclasses
import json
import math
from pathlib import Path
from statistics import geometric_mean

from contenders import PEERS, Contender, is_installed, restride
from limit import sequential_moves
from measure import Call, is_exact, numpy_outputs, random_inputs, randomise, seconds, select
from workloads import WORKLOADS, Workload

OURS = "restride"


@dataclasses.dataclass
class Row:
    """The outcome of one workload. Times are in seconds."""

    name: str
    family: str
    limit: float = math.inf
    times: dict[str, float] = dataclasses.field(default_factory=dict)
    failures: dict[str, str] = dataclasses.field(default_factory=dict)

    def best_peer(self) -> tuple[float, str]:
        return min((time, name) for name, time in self.times.items() if name != OURS)

    def lead(self) -> float:
        return self.best_peer()[0] / self.times[OURS]

    def __str__(self) -> str:
        best, winner = self.best_peer()
        text = f"{self.name:28} limit {self.limit * 1e6:8.1f} us  {winner:>11} {best * 1e6:9.1f} us"
        text += f" ({self.limit / best:4.0%} of limit)"
        if ours := self.times.get(OURS):
            text += f"  {OURS} {ours * 1e6:8.1f} us ({self.limit / ours:4.0%}) {self.lead():5.2f}x"
        return text + "".join(f"  [{name}: {why}]" for name, why in self.failures.items())


def race(work: Workload, contenders: dict[str, Contender], budget: float, rounds: int) -> Row:
    row = Row(work.name, work.family)
    inputs = random_inputs(work)
    expected = numpy_outputs(work, inputs)
    calls: dict[str, Call] = {}
    for name, prepare in contenders.items():
        try:
            if (call := prepare(work, inputs)) is None:
                continue
            if is_exact(call(), expected):
                calls[name] = call
            else:
                row.failures[name] = "wrong result"
        except Exception as error:  # one library's failure must not end the race
            row.failures[name] = f"{type(error).__name__}: {' '.join(str(error).split())[:80]}"

    moves = sequential_moves(work, inputs, expected)
    for _ in range(rounds):  # taking turns spreads the machine's noise over all contenders
        for name, call in calls.items():
            row.times[name] = min(row.times.get(name, math.inf), seconds(call, budget))
        row.limit = min(row.limit, *(seconds(move, budget / 4) for move in moves))

    if OURS in calls:  # a stale buffer or a remembered result must not pass
        expected = numpy_outputs(work, randomise(inputs))
        if not is_exact(calls[OURS](), expected):
            del row.times[OURS]
            row.failures[OURS] = "wrong result on new values"
    return row


def summary(family: str, rows: list[Row]) -> str:
    peer_share = geometric_mean(row.limit / row.best_peer()[0] for row in rows)
    text = f"{family}: best peer at {peer_share:.0%} of limit"
    if ran := [row for row in rows if OURS in row.times]:
        leads = [row.lead() for row in ran]
        share = geometric_mean(row.limit / row.times[OURS] for row in ran)
        text += f"; {OURS} ran {len(ran)}/{len(rows)} at {share:.0%}"
        text += f", {geometric_mean(leads):.2f}x, worst {min(leads):.2f}x"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a family, or part of a workload's name")
    parser.add_argument(
        "--peers", nargs="+", default=list(PEERS), choices=list(PEERS), help="NumPy always runs"
    )
    parser.add_argument("--budget", type=float, default=0.1, help="seconds for each measurement")
    parser.add_argument(
        "--rounds", type=int, default=2, help="measurements of each contender; the best counts"
    )
    parser.add_argument("--json", type=Path, help="a file for all the times")
    parser.add_argument("--no-pool", action="store_true", help="give restride fresh pages for every result")
    args = parser.parse_args()

    if args.no_pool:
        import restride as rs

        rs.set_pool_limit(0)

    wanted = ["numpy", *args.peers]
    contenders = {name: PEERS[name] for name in wanted if is_installed(name)} | {OURS: restride}
    print("contenders:", *contenders)
    if missing := [name for name in wanted if name not in contenders]:
        print("not installed:", *missing)

    rows = []
    for work in select(WORKLOADS, args.only):
        rows.append(race(work, contenders, args.budget, max(args.rounds, 1)))
        print(rows[-1], flush=True)
    for family in dict.fromkeys(row.family for row in rows):
        print(summary(family, [row for row in rows if row.family == family]))
    if args.json:
        args.json.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1))
    if failed := [row.name for row in rows if OURS in row.failures]:
        raise SystemExit(f"{OURS} failed on {', '.join(failed)}")


if __name__ == "__main__":
    main()
