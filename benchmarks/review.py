"""Does low confidence show where the errors begin?

    python benchmarks/review.py [--preset cells] CLIP...

Labels are carried from frame 0 alone. An onset is a frame on which an object's IoU with the truth
falls under 0.5. A rule picks a tenth of each clip's object-frames, and finds an onset if it picks
that object within two frames. The rules: the lowest confidence, every tenth frame, and the frames
farthest from the keyframe. "doubts" is what `Annotation.doubts` lists, however many that is.

An object counts as picked by the id that it should have, or by the id that covers most of it on
that frame; before her birth, a daughter is her mother. With --by-id, only the first counts, so a
cell that is labelled a frame late cannot be found.
"""

import argparse
import json
from collections import Counter

import numpy as np
from clips import Clip, load_clip, overlaps

import napari_hlrf as hlrf

WRONG, NEAR, SHARE = 0.5, 2, 0.1
RULES = ("confidence", "every tenth frame", "farthest", "doubts")
Place = tuple[int, int]
"""(frame, id)"""


def covering(clip: Clip, work: hlrf.Annotation, t: int, label: int) -> int:
    """The id on most of a true object, or of her mother. 0 if there is none."""
    for true in (label, clip.parents.get(label)) if t in clip.truth else ():
        if (under := work.frame(t)[clip.truth[t] == true]).size:
            return int(np.bincount(under).argmax())
    return 0


def onsets(clip: Clip, work: hlrf.Annotation, by_id: bool) -> list[set[Place]]:
    """For each onset, the object-frames that would show it to a reviewer.

    A daughter or newcomer is the id that covers most of it as it first appears, if that id is
    free. Or else it is an error from the start, shown by the id that covers it.
    """
    ours = {label: label for label in np.unique(clip.first).tolist()}
    found, wrong, unmatched = [], set(), 0
    for t in sorted(clip.truth.keys() - {0}):
        true, labels = clip.truth[t], work.frame(t)
        present, shown_by = np.unique(true).tolist(), {}
        for label in (i for i in present if i > 0 and i not in ours):
            under = shown_by[label] = covering(clip, work, t, label)
            is_free = under not in ours.values()
            unmatched += not is_free
            ours[label] = under if is_free else 2**20 + unmatched
        renamed = np.array([ours.get(i, i) for i in present])[np.searchsorted(present, true)]
        ious = overlaps(renamed, labels)
        for label in (i for i in present if i > 0):
            if ious[ours[label]] >= WRONG:
                wrong.discard(label)
            elif label not in wrong:
                wrong.add(label)
                near = range(t - NEAR, t + NEAR + 1)
                found.append({(f, shown_by.get(label, ours[label])) for f in near})
                if not by_id:
                    found[-1] |= {(f, covering(clip, work, f, label)) for f in near}
    return found


def picks(work: hlrf.Annotation) -> tuple[dict[str, set[Place]], int]:
    """Each rule's object-frames, and how many there are in all. Ties are broken at random."""
    sure = {
        (t, label): verdict.confidence
        for t in range(1, work.shape[0])
        for label, verdict in work.verdicts(t).items()
    }
    places = list(sure)
    np.random.default_rng(0).shuffle(places)
    count = round(SHARE * len(places))
    chosen = (
        sorted(places, key=sure.get)[:count],
        [place for place in places if place[0] % 10 == 0],
        sorted(places, key=lambda place: -place[0])[:count],
        [doubt[:2] for doubt in work.doubts()],
    )
    return dict(zip(RULES, map(set, chosen), strict=True)), len(places)


def count(clip: Clip, preset: str, by_id: bool) -> Counter:
    with hlrf.Annotation(clip.video, preset=preset) as work:
        work.set_labels(0, clip.first)
        errors, (rules, places) = onsets(clip, work, by_id), picks(work)
    found = {rule: sum(bool(error & picked) for error in errors) for rule, picked in rules.items()}
    return Counter(found, onsets=len(errors), places=places, listed=len(rules["doubts"]))


def report(name: str, counts: Counter) -> None:
    total = counts["onsets"]
    shares = {rule: round(counts[rule] / total, 3) if total else None for rule in RULES}
    listed = {"doubts per 100 object-frames": round(100 * counts["listed"] / counts["places"], 1)}
    print(json.dumps({"clip": name, "onsets": total} | shares | listed), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--preset", default="general")
    parser.add_argument("--by-id", action="store_true")
    options, total = parser.parse_args(), Counter()
    for clip in map(load_clip, options.clips):
        counts = count(clip, options.preset, options.by_id)
        report(clip.name, counts)
        total += counts
    report("all", total)


if __name__ == "__main__":
    main()
