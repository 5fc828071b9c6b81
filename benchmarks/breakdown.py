"""Where a frame's time goes, with all of it on one core.

python benchmarks/breakdown.py [--preset cells] CLIP...
"""

import argparse
import cProfile
import pstats
from pathlib import Path
from unittest.mock import patch

import cv2
from clips import load_clip

import napari_hlrf as hlrf
from napari_hlrf.propagation.lookahead import Lookahead

STAGES = {
    "Optical flow": ["flow.optical_flow"],
    "Features": ["features.colour_features", "features.texture_features"],
    "Forests": ["forest.leaves", "fusion.forest_gains"],
    "Motion evidence": ["scene._read_motion"],
    "TV fusion": ["fusion.fuse_kinds"],
    "Borders and identity": [
        "scene._read_terrain",
        "bodies.cut_into_bodies",
        "tracing.trace_bodies",
        "identity.identify",
    ],
    "Tracks and confidence": [
        "cast.gather_cast",
        "ledger.enter",
        "ledger.tracks",
        "ledger.outcome",
    ],
    "Storing": ["stepping._keep", "journal._commit"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--preset", default="general")
    options, profile, steps = parser.parse_args(), cProfile.Profile(), 0
    cv2.setNumThreads(1)
    for clip in map(load_clip, options.clips):
        with (
            patch.object(Lookahead, "start"),
            hlrf.Annotation(clip.video, preset=options.preset) as work,
        ):
            work.set_labels(0, clip.first)
            work.frame(2)  # Training and loading are no part of a frame.
            steps += work.pending
            profile.runcall(work.compute)
    stats = pstats.Stats(profile)
    spent = {f"{Path(file).stem}.{name}": row[3] for (file, _, name), row in stats.stats.items()}
    stages = {stage: sum(spent.get(name, 0) for name in names) for stage, names in STAGES.items()}
    stages |= {"The rest": stats.total_tt - sum(stages.values()), "All": stats.total_tt}
    for stage, took in stages.items():
        print(f"| {stage} | {1000 * took / steps:.1f} |")


if __name__ == "__main__":
    main()
