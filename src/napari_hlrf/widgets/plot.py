"""Any column of the table, over time, for the selected object."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox

from napari_hlrf.annotation import Status
from napari_hlrf.measurements import measure
from napari_hlrf.widgets.chart import Chart
from napari_hlrf.widgets.controls import column
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.summaries import Summary

NOT_MEASUREMENTS = ("frame", "id", "mother")


class Plot:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.chart, self.columns = desk, Chart(), QComboBox()
        self.columns.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.columns.setToolTip("A column of the exported table.")
        self.widget = column(self.columns, self.chart)
        self._table: Any = None
        self.summary = Summary(
            desk, self.widget.isVisible, _measure, self._show, lambda s: s.layer.selected_label
        )
        self.columns.activated.connect(self._draw)
        self.chart.frame_chosen.connect(lambda t: desk.need_session().go_to(t))
        desk.selected.connect(self.summary.outdate)
        desk.moved.connect(lambda: self.chart.mark(desk.need_session().frame))
        desk.switched.connect(lambda: self.chart.plot(np.empty(0), np.empty(0)))

    def _show(self, table: Any) -> None:
        self._table, chosen = table, self.columns.currentText()
        names = [name for name in table.select_dtypes("number") if name not in NOT_MEASUREMENTS]
        usual = next((name for name in names if name.startswith("area")), "")
        self.columns.clear()
        self.columns.addItems(names)
        self.columns.setCurrentText(chosen if chosen in names else usual)
        self._draw()

    def _draw(self) -> None:
        if self._table is not None and (name := self.columns.currentText()):
            self.chart.plot(self._table["frame"].to_numpy(int), self._table[name].to_numpy(float))
            self.chart.mark(self.desk.need_session().frame)


def _measure(session: Session) -> Any:
    """The selected object's rows on the frames that are done. It computes no labels."""
    work, id_ = session.work, session.layer.selected_label

    def frames() -> Iterator[int]:
        for found in work.objects():
            for t in range(found.first, found.last + 1) if found.id == id_ else ():
                # The rest would be for nothing: another call follows.
                if session.layer.selected_label != id_ or session.runner.running:
                    return
                if work.status(t) >= Status.COMPUTED:
                    yield t

    return measure(work, frames(), [id_])
