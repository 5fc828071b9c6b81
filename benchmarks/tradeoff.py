"""Plot accuracy against time, from what accuracy.py has printed.

    python benchmarks/tradeoff.py --plot FILE RESULT...

Each RESULT is named after its clips and its method, as in "davis default.jsonl". Its last line is
the mean. Another tool's lines will do, if they have "J" and "x flow".
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--plot", required=True)
    options, groups = parser.parse_args(), {}
    for path in options.results:
        clips, method = path.stem.split(maxsplit=1)
        mean, points = json.loads(path.read_text().splitlines()[-1]), groups.setdefault(clips, {})
        points[method] = mean["x flow"], mean["J"]
        if "flow J" in mean:
            points["flow"] = 1, mean["flow J"]
    figure, axes = plt.subplots(1, len(groups), figsize=(4 * len(groups), 3.2), squeeze=False)
    for axis, (clips, points) in zip(axes[0], groups.items(), strict=True):
        for method, point in points.items():
            axis.plot(*point, "o", color="grey" if method in ("flow", "watershed") else "C0")
            axis.annotate(method, point, (5, 4), textcoords="offset points")
        axis.set(title=clips, xlabel="time, x flow", ylabel="J", xscale="log")
        axis.set(xlim=(0.7, 30), ylim=(0.3, 0.95))
        axis.set_xticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    figure.tight_layout()
    figure.savefig(options.plot, dpi=100)


if __name__ == "__main__":
    main()
