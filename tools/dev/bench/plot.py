#!/usr/bin/env python3
"""Plots best-so-far against time, from the files that figures.py writes.

    plot.py PICTURE.png OURS.json STOCK.json [OURS.json STOCK.json ...]     a panel per pair
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

OPERATIONS = 2 * 1024**3


def draw(axes: Any, curve: list[list[float]], end_s: float, colour: str, label: str) -> None:
    gflops = [OPERATIONS / ms / 1e6 for _, ms in curve]
    seconds = [at_s for at_s, _ in curve]
    axes.step([*seconds, end_s], [*gflops, gflops[-1]], where="post", color=colour, label=label)


def panel(axes: Any, ours: dict[str, Any], stock: dict[str, Any]) -> None:
    for colour, (flags, results) in zip(("C0", "C2", "C4"), ours["runs"].items()):
        for result in results:
            label = f"tuner {flags}" if result is results[0] else ""
            draw(axes, result["curve"], result["process_s"], colour, label)
            axes.set_title(f"{result['device']}, Xgemm 1024³")
    label = f"CLBlast's tuner, stopped after {stock['tried']} of 1349"
    draw(axes, stock["curve"], stock["seconds"], "C3", label)
    axes.set(xscale="log", xlabel="seconds", ylabel="GFLOPS of the fastest call so far")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), fontsize="small")


def main() -> None:
    picture, *names = sys.argv[1:]
    files = [json.loads(Path(name).read_text()) for name in names]
    panels = len(files) // 2
    figure = Figure(figsize=(5.5 * panels, 5), layout="constrained")
    for i in range(panels):
        panel(figure.add_subplot(1, panels, i + 1), files[2 * i], files[2 * i + 1])
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main()
