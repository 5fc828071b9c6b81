"""killing.py FOLDER KILLS: kill a process that paints, runs, undoes and saves, again and again.

Prints the number of kills and of finished strokes. It is a script of its own because it forks.
"""

import os
import random
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from drift import Drift, boxes, clip, stack

from napari_hlrf.annotation import Annotation, stepping, unsaved_projects

LENGTH = 12


def live(path, pipe, rng):
    """Each stroke is announced, and then confirmed."""
    work = Annotation.open(path, clip(LENGTH))
    os.write(pipe, b"\0")
    while True:
        t, x = rng.randrange(LENGTH), rng.randrange(40)
        os.write(pipe, bytes([t, x]))
        work.set_labels(t, boxes({1: x}), ids=[1])
        os.write(pipe, b"\0")
        runner = threading.Thread(target=work.compute)
        runner.start()
        choice = rng.random()
        if choice < 0.2:
            runner.join()
            work.rerun([2])
            work.compute()
            work.undo()
        elif choice < 0.4:
            work.close()
            work = Annotation.open(path, clip(LENGTH))


def kill_once(path, said, rng):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            live(path, writing, rng)
        except Exception:
            sys.excepthook(*sys.exc_info())
        os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        pipe.read(1)
        time.sleep(rng.uniform(0, 0.15))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        told = pipe.read()
    strokes = [told[i : i + 3] for i in range(0, len(told), 3)]
    said |= {stroke[0]: stroke[1] for stroke in strokes if len(stroke) == 3}
    with Annotation.open(path, clip(LENGTH)) as work:
        for t, x in (stroke for stroke in strokes if len(stroke) == 2):
            if t in work.keyframes and np.array_equal(work.stored(t) == 1, boxes({1: x}) == 1):
                said[t] = x
        assert work.keyframes == sorted(said)
        for t, labels in enumerate(stack(work)):
            last = max(f for f in said if f <= t)
            assert np.array_equal(labels, boxes({1: said[last] + t - last, 2: t})), t
    return len(told) // 3


def main(folder, kills):
    os.environ["HLRF_UNSAVED_DIR"] = str(folder / "unsaved")
    stepping.Propagator, rng = Drift(), random.Random(0)
    said = {}
    for path in (folder / "saved.hlrf", None):
        with Annotation(clip(LENGTH), path) as work:
            work.keep_unsaved = True
            work.set_labels(0, boxes({1: 0, 2: 0}))
            work.set_labels(0, boxes({1: 1}), ids=[1])
            work.compute()
            said[work.path] = {0: 1}
    strokes = []
    for _ in range(kills):
        path = rng.choice(list(said))
        strokes.append(kill_once(path, said[path], rng))
        assert len(unsaved_projects()) == 1
    print(len(strokes), sum(strokes))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
