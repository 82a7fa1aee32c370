"""Sets the planner beside the first-come baseline, on real networks at batch 1.

cd bench && python -m planner.compare [MODEL...] [--strides compact inner any]

It fails if the planner moves more than the baseline for a model, or if an arena is over 2% above its bound.
"""

import time
from pathlib import Path
from typing import NamedTuple

from planner import first_come, models

import restride.onnx


class Row(NamedTuple):
    unplanned: int
    baseline_copied: int
    copied: int
    baseline_arena: int
    arena: int
    bound: int
    import_seconds: float
    plan_seconds: float

    def meets_targets(self) -> bool:
        return self.copied <= self.baseline_copied and self.arena <= 1.02 * self.bound


def measure(path: Path, strides: str = "compact") -> Row:
    start = time.process_time()
    model = restride.onnx.load(path, strides=strides)
    imported = time.process_time()
    schedule = model.graph.plan()
    planned = time.process_time()
    baseline = first_come.plan(model)
    return Row(
        *(model.unplanned_bytes, baseline.copied_bytes, schedule.copied_bytes),
        *(baseline.arena_bytes, schedule.arena_bytes, schedule.peak_live_bytes),
        *(imported - start, planned - imported),
    )


def print_row(name: str, row: Row) -> None:
    sizes = " | ".join(f"{size / 2**20:.2f}" if size else "0" for size in row[:5])
    excess = row.arena / max(row.bound, 1) - 1
    print(
        f"| {name} | {sizes} | {excess:.2%} | {row.import_seconds:.2f} | {row.plan_seconds:.3f} |", flush=True
    )


def main() -> None:
    options = models.parse_arguments(__doc__, models.NAMES)
    missed = []
    for strides in options.strides:
        print(f"\nWith {strides} strides; sizes in MiB, CPU times in seconds:\n")
        print(
            "| model | unplanned | baseline | planned | baseline arena | arena | over bound | import | plan |"
        )
        print("| --- |" + " ---: |" * 8)
        rows = []
        for name, path in options.paths.items():
            rows.append(measure(path, strides))
            print_row(name, rows[-1])
            missed += [] if rows[-1].meets_targets() else [f"{name} with {strides} strides"]
        total = Row(*map(sum, zip(*rows, strict=True)))
        print_row("all", total)
        if total.baseline_copied:
            print(f"\nThe planner moves {total.copied / total.baseline_copied:.0%} of the baseline's bytes.")
    if missed:
        raise SystemExit(f"missed the targets: {', '.join(missed)}")


if __name__ == "__main__":
    main()
