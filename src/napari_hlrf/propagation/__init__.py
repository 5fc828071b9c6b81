"""Label propagation by flow, localized forests and TV fusion (Nagaraja et al., 2012)."""

from napari_hlrf.propagation.propagator import Propagator
from napari_hlrf.propagation.task import Cues, Lesson, Outcome, Task, Verdict

__all__ = ["Cues", "Lesson", "Outcome", "Propagator", "Task", "Verdict"]
