"""The first paper's comparison: the share of wrong pixels for its five classifiers.

    python benchmarks/classifiers.py CLIP... --plot docs/images/classifiers.png

A clip counts at each of frames 10 to 50 that it has, by its nearest frame with truth.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
from clips import UNKNOWN, load_clip

import napari_hlrf as hlrf

FRAMES = (10, 20, 30, 40, 50)
CLASSIFIERS = ("none", "knn", "global", "local", "hierarchy")


def errors(job: tuple[str, str]) -> list[float]:
    clip, row = load_clip(job[1]), []
    with hlrf.Annotation(clip.video, preset="paper", classifier=job[0]) as work:
        work.set_labels(0, clip.first)
        for wanted in FRAMES:
            t = min(clip.truth, key=lambda t: abs(t - wanted))
            known = clip.truth[t] != UNKNOWN
            wrong = (work.frame(t) != clip.truth[t])[known]
            row.append(100 * wrong.mean() if abs(t - wanted) <= 2 else np.nan)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--plot", required=True)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(errors, product(CLASSIFIERS, options.clips)))
    table = np.reshape(rows, (len(CLASSIFIERS), len(options.clips), len(FRAMES)))
    groups = np.array([folder.rstrip("/").split("/")[-2] for folder in options.clips])
    names = list(dict.fromkeys(groups))
    figure, plots = plt.subplots(1, len(names), figsize=(4.5 * len(names), 3.4), squeeze=False)
    for plot, group in zip(plots[0], names, strict=True):
        for name, means in zip(CLASSIFIERS, np.nanmean(table[:, groups == group], 1), strict=True):
            print(group, name, means.round(2))
            plot.plot(FRAMES, means, marker="o", label=name)
        plot.set(title=group, xlabel="frame", ylabel="wrong pixels, %", xticks=FRAMES, ylim=0)
    plots[0, 0].legend()
    figure.savefig(options.plot, dpi=100, bbox_inches="tight")


if __name__ == "__main__":
    main()
