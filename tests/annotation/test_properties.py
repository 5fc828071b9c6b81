"""Random sequences of everything that a user can do."""

import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from drift import Drift, boxes, clip, ids_of, stack, stored
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_array_equal as same

from napari_hlrf.annotation import Annotation, Status, stepping
from napari_hlrf.errors import InputError

LENGTH = 9
frames, lanes, places = st.integers(0, LENGTH - 1), st.integers(1, 3), st.integers(0, 39)
QUICK = settings(
    max_examples=40,
    stateful_step_count=25,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
)


class User(RuleBasedStateMachine):
    """`said` is the test's own record of the user's word: {(frame, id): mask}."""

    def __init__(self):
        super().__init__()
        self.folder, self.method = Path(tempfile.mkdtemp()), Drift()
        self.patches = [
            mock.patch.object(stepping, "Propagator", self.method),
            mock.patch("os.fsync"),
        ]
        for patch in self.patches:
            patch.start()
        self.work = Annotation(clip(LENGTH), self.folder / "a.hlrf")
        self.said, self.past, self.future = {}, [], []

    def teardown(self):
        self.work.close()
        for patch in self.patches:
            patch.stop()
        shutil.rmtree(self.folder)

    def note(self, act, words=lambda: {}):
        """Do something that may be a step of undo."""
        history, before = self.work._store.history, (self.said, self.shown())
        steps = len(history._done)
        try:
            act()
        except InputError:
            assert self.shown() == before[1]
            return
        added = words()
        self.said = self.said | added
        if len(history._done) > steps:
            self.past, self.future = [*self.past, before], []

    def shown(self):
        work = self.work
        return stored(work).tobytes(), work.timeline().status.tolist(), work.known_lineage

    @rule(steps=st.integers(1, 12), focus=frames)
    def run_and_cancel(self, steps, focus):
        def run():
            for progress in self.work.run(lambda: focus):
                if progress.done == steps:
                    self.work.cancel()

        self.note(run)

    @rule(t=frames)
    def read(self, t):
        self.work.frame(t)
        assert self.work.status(t) != Status.STALE

    @precondition(lambda self: len(self.past) > 1)
    @rule()
    def undo(self):
        self.future.append(self.said)
        self.said, shown = self.past.pop()
        assert self.work.undo()
        assert self.shown() == shown

    @precondition(lambda self: self.future)
    @rule()
    def redo(self):
        # What was computed since the undo is taken back first.
        assert self.work.redo()
        assert self.work.undo()
        self.past.append((self.said, self.shown()))
        self.said = self.future.pop()
        assert self.work.redo()

    @rule()
    def reopen(self):
        before = self.shown()
        self.work.close()
        self.work, self.past, self.future = Annotation.open(self.folder / "a.hlrf"), [], []
        assert self.shown() == before

    @invariant()
    def no_edit_is_lost(self):
        for (t, label), mask in self.said.items():
            same(self.work.stored(t) == label, mask)


class ForwardEditor(User):
    """With forward corrections alone, every up-to-date frame follows from `said`."""

    @initialize()
    def begin(self):
        first = boxes({1: 0, 2: 0, 3: 0})
        words = {(0, label): first == label for label in (1, 2, 3)}
        self.note(lambda: self.work.set_labels(0, first), lambda: words)

    # An id that is erased wherever it was painted is new again, and would spread backward.
    @rule(t=frames.filter(bool), label=lanes, x=st.none() | places)
    def correct(self, t, label, x):
        mask = boxes({} if x is None else {label: x})
        self.note(lambda: self.work.set_labels(t, mask, [label]), lambda: {(t, label): mask > 0})

    @rule(t=frames, label=lanes, x=places)
    def stroke(self, t, label, x):
        dab, before = boxes({label: x}, width=2) > 0, self.work.stored(t) == label
        words = {(t, label): before | dab} if (dab & ~before).any() else {}
        self.note(lambda: self.work.paint(t, dab, label), lambda: words)

    @rule(t=frames.filter(bool), x=places)
    def repaint_all(self, t, x):
        labels = boxes({1: x, 3: 2 * x})
        words = {(t, label): labels == label for label in (1, 2, 3)}
        self.note(lambda: self.work.set_labels(t, labels), lambda: words)

    @rule(t=frames)
    def accept(self, t):
        if self.work.status(t) == Status.EMPTY:
            self.work.frame(t)
        words = {(t, label): self.work.stored(t) == label for label in (1, 2, 3)}
        self.note(lambda: self.work.accept(t), lambda: words)

    @rule(ids=st.none() | st.sets(lanes, min_size=1), start=frames)
    def rerun(self, ids, start):
        self.note(lambda: self.work.rerun(ids, range(start, LENGTH)))

    @invariant()
    def no_stale_frame_is_shown_as_fresh(self):
        for t in np.flatnonzero(self.work.timeline().status >= Status.COMPUTED):
            for label in (1, 2, 3):
                last = max(f for f, i in self.said if i == label and f <= t)
                same(self.work.stored(t) == label, np.roll(self.said[last, label], t - last, 1))


class FreeEditor(User):
    """Anything goes, and objects divide and hide."""

    @initialize(t=frames)
    def begin(self, t):
        self.method.divisions, self.method.hidden = {3, 6}, {(2, 1), (7, 2)}
        self.set_labels(t, 1, 0, "forward", False)

    def pick(self, t, n):
        for frame in (t, max(t - 1, 0)):
            if self.work.status(frame) == Status.EMPTY:
                self.work.frame(frame)
        ids = sorted(ids_of(self.work.stored(t))) or [1]
        return ids[n % len(ids)], ids[(n // 3) % len(ids)]

    @rule(
        t=frames,
        lane=lanes,
        x=st.none() | places,
        direction=st.sampled_from(["forward", "backward", "both"]),
        whole=st.booleans(),
    )
    def set_labels(self, t, lane, x, direction, whole):
        mask = boxes({} if x is None else {lane: x})
        self.note(
            lambda: self.work.set_labels(t, mask, None if whole else [lane], direction),
            lambda: (
                {
                    (f, i): (mask == i) if whole else old & (mask == 0)
                    for (f, i), old in self.said.items()
                    if f == t
                }
                | {(t, lane): mask > 0}
            ),
        )

    @rule(t=frames, n=st.integers(0, 9), name=st.sampled_from(["swap", "merge", "mark_division"]))
    def act_on_two(self, t, n, name):
        ids = self.pick(t, n)
        self.note(lambda: getattr(self.work, name)(t, *ids), self.look_again(t))

    @rule(
        t=frames,
        n=st.integers(0, 9),
        name=st.sampled_from(["delete", "split", "mark_gone", "mark_division"]),
    )
    def act_on_one(self, t, n, name):
        label = self.pick(t, n)[0]
        self.note(lambda: getattr(self.work, name)(t, label), self.look_again(t))

    @rule(t=frames, n=st.integers(0, 9))
    def undo_division(self, t, n):
        label = self.pick(t, n)[0]
        self.note(lambda: self.work.undo_division(label), self.look_again(0))

    @rule(t=frames, n=st.integers(0, 9))
    def set_parent(self, t, n):
        ids = self.pick(t, n)
        self.note(lambda: self.work.set_parent(*ids))

    @rule(t=frames, n=st.integers(0, 9), whole=st.booleans())
    def accept(self, t, n, whole):
        label = self.pick(t, n)[0]
        mask = self.work.stored(t) == label
        words = {(t, label): mask} if mask.any() and whole else {}
        self.note(lambda: self.work.accept(t, None if whole else [label]), lambda: words)

    @rule(
        ids=st.none() | st.sets(lanes, min_size=1),
        ends=st.tuples(frames, frames),
        direction=st.sampled_from([None, "forward", "backward"]),
    )
    def rerun(self, ids, ends, direction):
        self.note(lambda: self.work.rerun(ids, range(min(ends), max(ends) + 1), direction))

    @rule(order=st.permutations(range(LENGTH)))
    def the_order_of_reading_makes_no_difference(self, order):
        copy = shutil.copytree(self.folder / "a.hlrf", self.folder / "b.hlrf")
        with Annotation.open(copy) as other:
            shuffled = {t: other.frame(t) for t in order}
            same(stack(self.work), [shuffled[t] for t in range(LENGTH)])
            assert other.lineage == self.work.lineage
        shutil.rmtree(copy)

    def look_again(self, t):
        """An action on objects may change keyframes. What is left in view must then stay."""

        def words():
            kept = {key: mask for key, mask in self.said.items() if key[0] < t}
            now = {(f, i): self.work.stored(f) == i for f, i in self.said if f >= t}
            self.said = kept | {
                k: m for k, m in now.items() if (m == self.said[k]).all() and m.any()
            }
            return {}

        return words

    @invariant()
    def the_tables_describe_the_pixels(self):
        present = [ids_of(labels) for labels in stored(self.work)]
        stays = {i: [t for t in range(LENGTH) if i in present[t]] for i in set().union(*present)}
        assert [o[:3] for o in self.work.objects()] == sorted(
            (i, on[0], on[-1]) for i, on in stays.items()
        )
        lineage = self.work.known_lineage
        assert {*lineage, *lineage.values()} <= stays.keys()
        for label in lineage:
            line = [label]
            while line[-1] in lineage and len(line) <= len(lineage) + 1:
                line.append(lineage[line[-1]])
            assert len(set(line)) == len(line)


TestForwardEditor, TestFreeEditor = ForwardEditor.TestCase, FreeEditor.TestCase
TestForwardEditor.settings = TestFreeEditor.settings = QUICK
