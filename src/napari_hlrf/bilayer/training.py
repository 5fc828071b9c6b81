"""Training: motons, then a classifier of the tree cube, then the weights of the field."""

from collections.abc import Mapping, Sequence

import numpy as np

from napari_hlrf.bilayer import crf
from napari_hlrf.bilayer.classifier import Classifier
from napari_hlrf.bilayer.cube import grow
from napari_hlrf.bilayer.cues import find_cues
from napari_hlrf.bilayer.examples import FRAMES, Example, pick_pixels, study
from napari_hlrf.bilayer.filters import appearance_filters, responses, shape_filters
from napari_hlrf.bilayer.footage import spread
from napari_hlrf.bilayer.model import ForegroundModel
from napari_hlrf.bilayer.motons import derivatives, learn_motons
from napari_hlrf.bilayer.scene import UNCERTAIN, Scene, View
from napari_hlrf.bilayer.settings import ForegroundSettings
from napari_hlrf.bilayer.stumps import Table
from napari_hlrf.errors import InputError
from napari_hlrf.vision.types import Array, Bytes, Frames

PIXELS = 60_000
"""Training pixels, over all frames."""
ALL_FRAMES = 64
TUNING_PIXELS = 600_000
RECIPES = {"lab": (120, 360, 48), "paper": (2000, 0, 1000)}
"""The shape filters and appearance filters to draw from, and how many each stump tries."""


def frames_per_video(videos: int) -> int:
    return int(np.clip(ALL_FRAMES // videos, 2, FRAMES))


def train(
    videos: Sequence[tuple[Frames, Mapping[int, Bytes] | None]], settings: ForegroundSettings
) -> tuple[ForegroundModel, Scene]:
    """A model, and the last video's scene. Labels are 0, 1 or UNCERTAIN; None finds its own."""
    examples: list[Example] = []
    pixels, channels = round(settings.megapixels * 1e6) or None, None
    for frames, labels in videos:
        scene, more, pixels = study(frames, labels, pixels, channels, frames_per_video(len(videos)))
        examples += more
        channels = scene.footage.channels
    assert pixels
    assert channels
    labelled = any(labels for _, labels in videos)
    if labelled:
        for value, name in ((1, "foreground"), (0, "background")):
            if not any((example.marks == value).any() for example in examples):
                raise InputError(f"The labels have no {name} to learn from.")
    return ForegroundModel(settings, pixels, channels, *fit(examples, settings), labelled), scene


def fit(
    examples: Sequence[Example], settings: ForegroundSettings
) -> tuple[Bytes, Classifier, crf.Weights]:
    rng = np.random.default_rng(0)
    shapes, appearances, candidates = RECIPES[settings.preset]
    motons = find_motons(examples)
    filters = np.r_[shape_filters(shapes, rng), appearance_filters(appearances, rng)]
    answers, truths = [], []
    for view, plate, marks in examples:
        cues = find_cues(view, plate, motons)
        y, x = pick_pixels(cues, marks, PIXELS // len(examples), rng)
        answers.append(responses(filters, cues, y, x))
        truths.append(marks[y, x] == 1)

    def learn(part: slice) -> Classifier:
        table = Table(filters, np.hstack(answers[part]), np.concatenate(truths[part]))
        return grow(table, settings.classifier, settings.members, candidates)

    classifier = learn(slice(None))
    # A classifier is too sure of its own frames, so each half is judged by the other half's.
    halves = slice(len(examples) // 2), slice(len(examples) // 2, None)
    if all(any(truth.any() for truth in truths[half]) for half in halves):
        judges = [(learn(halves[1]), examples[halves[0]]), (learn(halves[0]), examples[halves[1]])]
    else:
        judges = [(classifier, examples)]
    trials = []
    for judge, unseen in judges:
        count = max(1, TUNING_PIXELS // len(judges) // unseen[0].marks.size)
        trials += [_Trial(unseen[i], motons, judge) for i in spread(len(unseen), count)]
    start = crf.Weights() if settings.preset == "lab" else crf.Weights(temporal=0, damping=0)
    return motons, classifier, _tune(trials, start)


def find_motons(examples: Sequence[Example]) -> Bytes:
    levels = [derivatives(*example.view).reshape(2, -1).T for example in examples]
    return learn_motons(np.concatenate([pairs[:: 1 + len(pairs) // 5000] for pairs in levels]))


class _Trial:
    """One labelled frame's terms, to be solved under different weights."""

    def __init__(self, example: Example, motons: Bytes, classifier: Classifier) -> None:
        view, plate, self.marks = example
        glances = []
        for one in (view, View(view.before, view.picture)):
            cues = find_cues(one, plate, motons)
            glances.append(crf.Glance.of(one.picture, cues, classifier.scan(cues)))
        self.terms = crf.unary_terms(glances[0], glances[1], glances[1])
        self.costs = {d: crf.contrast(view.picture, plate.picture, d) for d in (0.0, 1.0)}

    def mistakes(self, weights: crf.Weights) -> int:
        mask: Array = crf.solve(self.terms, self.costs[weights.damping], weights)
        return int(np.count_nonzero((mask != self.marks) & (self.marks != UNCERTAIN)))


def _tune(trials: Sequence[_Trial], weights: crf.Weights) -> crf.Weights:
    """Change one weight at a time, for as long as that clearly saves mistakes."""
    fewest = sum(trial.mistakes(weights) for trial in trials)
    # A few frames are thin evidence, so a small saving does not move a weight.
    margin = 0.002 * sum(np.count_nonzero(trial.marks == 1) for trial in trials)
    for _ in range(2):
        start = weights
        for name in ("smoothness", "colour", "pixel_colour", "temporal"):
            value = getattr(weights, name)
            for factor in (0.4, 2.0) if value else ():
                tried = weights._replace(**{name: value * factor})
                if (mistakes := sum(trial.mistakes(tried) for trial in trials)) < fewest - margin:
                    weights, fewest = tried, mistakes
        if weights == start:
            break
    return weights
