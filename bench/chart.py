#!/usr/bin/env python3
"""Draws the result of `race.py --json`: restride and the best peer, as shares of the speed limit."""

import argparse
import json
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure
from race import OURS, Row

TITLES = {"single": "single operations", "chain": "chains"}
OUR_COLOUR, PEER_COLOUR = "#1a66c2", "#b5b9c0"


def draw(rows: list[Row]) -> Figure:
    groups = [
        sorted((r for r in rows if r.family == family), key=Row.lead, reverse=True) for family in TITLES
    ]
    figure = Figure(figsize=(11, 3.9), layout="constrained", facecolor="white")
    panels = figure.subplots(1, len(groups), sharey=True, width_ratios=[len(group) for group in groups])
    for panel, group, title in zip(panels, groups, TITLES.values(), strict=True):
        places = range(len(group))
        ours = [100 * row.limit / row.times[OURS] for row in group]
        peers = [100 * row.limit / row.best_peer()[0] for row in group]
        panel.bar([x - 0.2 for x in places], ours, 0.4, color=OUR_COLOUR, label=OURS)
        panel.bar([x + 0.2 for x in places], peers, 0.4, color=PEER_COLOUR, label="best peer")
        panel.axhline(100, color="black", linewidth=0.6, linestyle="dashed")
        panel.set_xticks(
            places, [row.name for row in group], rotation=55, ha="right", rotation_mode="anchor", size=7.5
        )
        panel.set_xlim(-0.7, len(group) - 0.3)
        panel.set_title(title, loc="left", size=10)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("speed, % of a plain copy")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("chart", type=Path, help="an .svg or .png file")
    args = parser.parse_args()
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "race"})  # small files that diff well
    rows = [Row(**row) for row in json.loads(args.json.read_text())]
    draw(rows).savefig(args.chart, metadata={"Date": None} if args.chart.suffix == ".svg" else None)


if __name__ == "__main__":
    main()
