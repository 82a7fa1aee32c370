"""A report as a few lines for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from restride.onnx._report import Report

_LISTED = 5


def summary(title: str, report: Report) -> list[str]:
    return [*_totals(title, report), *_copies(report), *_unimported(report)]


def _size(count: int) -> str:
    for exponent, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if count >> exponent:
            return f"{count / (1 << exponent):.2f} {unit}"
    return f"{count} B"


def _count(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def _totals(title: str, report: Report) -> Iterator[str]:
    nodes = report["nodes"]
    before, after = report["unplanned_bytes"], report["copied_bytes"]
    arena, bound = report["arena_bytes"], report["peak_live_bytes"]
    yield (
        f"{title}: {_count(nodes['kernels'], 'kernel')} with {report['strides']} strides,"
        f" {_count(nodes['moves'], 'movement node')}, {_count(nodes['folded'], 'node')} folded"
    )
    yield ""
    yield f"Moved in one run, before {_size(before):>12}  if each movement node but a reshape copied"
    share = f"  {after / before:.1%} of that" if before else ""
    yield f"Moved in one run, after  {_size(after):>12}{share}"
    excess = f"{arena / bound - 1:.2%} above" if arena > bound > 0 else "at"
    yield f"Arena                    {_size(arena):>12}  {excess} its lower bound"
    yield f"Lower bound (peak live)  {_size(bound):>12}"
    if once := sum(copy["bytes"] for copy in report["copies"] if copy["once"]):
        yield f"Constant parts           {_size(once):>12}  written once for each arena"


def _copies(report: Report) -> Iterator[str]:
    copies = [copy for copy in report["copies"] if not copy["once"]]
    yield ""
    if not copies:
        yield "No copies remain."
        return
    by_reason: Counter[str] = Counter()
    for copy in copies:
        by_reason[copy["reason"]] += copy["bytes"]
    reasons = ", ".join(f"{reason} {_size(count)}" for reason, count in by_reason.most_common())
    yield f"{_count(len(copies), 'copy remains', 'copies remain')}: {reasons}."
    if len(copies) > _LISTED:
        yield f"The largest {_LISTED}:"
    for copy in copies[:_LISTED]:
        yield f"{_size(copy['bytes']):>12}  {copy['node']} ({copy['op']})"
        yield f"{'':12}  {copy['explanation']}"


def _unimported(report: Report) -> Iterator[str]:
    if not (nodes := report["unimported"]):
        return
    yield ""
    stay = _count(len(nodes), "movement node stays a kernel", "movement nodes stay kernels")
    yield f"{stay}, outside the figures above:"
    for node in nodes[:_LISTED]:
        yield f"  {node['node']} ({node['op']}): {node['why']}"
    if len(nodes) > _LISTED:
        yield f"  and {len(nodes) - _LISTED} more, which --json lists"
