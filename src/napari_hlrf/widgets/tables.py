"""The lists of objects and of events. A click goes there."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QComboBox, QHeaderView, QTableView

from napari_hlrf.widgets.controls import column
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.session import Session
from napari_hlrf.widgets.summaries import Summary

ALL_EVENTS = "all events"
WORDS = {"name": "name", "class": "category"}
"""The columns that can be typed in, and their keywords in `Annotation.describe`."""


class Row(NamedTuple):
    cells: tuple[Any, ...]
    id: int
    span: tuple[int, int]
    """A click goes to the nearest of these frames, unless its column has a frame of its own."""
    frames: tuple[tuple[int, int], ...] = ()


class _Model(QAbstractTableModel):
    typed = Signal(int, str, str)
    """The row's id, the column and the text."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__()
        self.columns = columns
        self.rows: list[Row] = []

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        cell = self.rows[index.row()].cells[index.column()]
        shown = role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole)
        return ("" if cell is None else str(cell)) if shown else None

    def flags(self, index: QModelIndex) -> Any:
        usual = super().flags(index)
        editable = index.isValid() and self.columns[index.column()] in WORDS
        return usual | Qt.ItemFlag.ItemIsEditable if editable else usual

    def setData(self, index: QModelIndex, text: Any, role: int = 0) -> bool:
        self.typed.emit(self.rows[index.row()].id, self.columns[index.column()], text.strip())
        return True

    def headerData(self, section: int, orientation: Any, role: int = 0) -> str | None:
        across = orientation == Qt.Orientation.Horizontal
        return self.columns[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self.rows.sort(
            key=lambda row: (row.cells[column] is None, row.cells[column]),
            reverse=order == Qt.SortOrder.DescendingOrder,
        )
        self.endResetModel()


class Table(QTableView):
    def __init__(
        self, desk: Desk, columns: Sequence[str], gather: Callable[[Session], list[Row]]
    ) -> None:
        super().__init__()
        self.desk, self.table = desk, _Model(columns)
        self.setModel(self.table)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("* { font-size: 8pt } QHeaderView::section { padding: 1px }")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.horizontalHeader().setMinimumSectionSize(24)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.summary = Summary(desk, self._is_wanted, gather, self.fill)
        self.clicked.connect(self._go)
        desk.switched.connect(lambda: self.fill([]))

    def showEvent(self, event: Any) -> None:
        self.summary.outdate()

    def _is_wanted(self) -> bool:
        return self.isVisible() and self.state() != QTableView.State.EditingState

    def fill(self, rows: list[Row]) -> None:
        header = self.horizontalHeader()
        if set(rows) != set(self.table.rows):
            self.table.rows = rows
            self.table.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())

    def _go(self, index: QModelIndex) -> None:
        session, row = self.desk.need_session(), self.table.rows[index.row()]
        nearest = min(max(session.frame, row.span[0]), row.span[1])
        session.go_to(dict(row.frames).get(index.column(), nearest), row.id)


class ObjectTable(Table):
    """A double click edits a name or a class. A class goes to all the selected rows."""

    def __init__(self, desk: Desk) -> None:
        columns = ("id", "first", "last", "mother", "lowest", *WORDS)
        super().__init__(desk, columns, _object_rows)
        self.setToolTip("Click to go there. Double-click a name or a class to type it.")
        self.table.typed.connect(lambda *typed: desk.attempt(self._describe, *typed))

    def _describe(self, id_: int, heading: str, text: str) -> None:
        work = self.desk.need_session().work
        selected = {self.table.rows[i.row()].id for i in self.selectionModel().selectedRows()}
        with work.one_step(heading):
            for each in sorted(selected | {id_}) if heading == "class" else [id_]:
                work.describe(each, **{WORDS[heading]: text})


class EventTable(Table):
    def __init__(self, desk: Desk) -> None:
        self.kinds, self._all = QComboBox(), list[Row]()
        super().__init__(desk, ("frame", "objects", "event"), _event_rows)
        self.kinds.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.kinds.addItem(ALL_EVENTS)
        self.kinds.activated.connect(lambda _: self.fill(self._all))
        self.widget = column(self.kinds, self)

    def fill(self, rows: list[Row]) -> None:
        self._all, chosen = rows, self.kinds.currentText()
        self.kinds.clear()
        self.kinds.addItems([ALL_EVENTS, *sorted({row.cells[-1] for row in rows})])
        self.kinds.setCurrentText(chosen)
        kind = self.kinds.currentText()
        super().fill([row for row in rows if kind in (ALL_EVENTS, row.cells[-1])])


def _object_rows(session: Session) -> list[Row]:
    rows = []
    for o in session.work.objects():
        cells = o.id, o.first, o.last, o.mother, round(float(o.confidence), 2), o.name, o.category
        own_frames = (1, o.first), (2, o.last), (4, o.weakest_frame)
        rows.append(Row(cells, o.id, (o.first, o.last), own_frames))
    return rows


def _event_rows(session: Session) -> list[Row]:
    return [
        Row((e.frame, ", ".join(map(str, e.ids)), e.kind), next(iter(e.ids), 0), (e.frame,) * 2)
        for e in session.work.events()
    ]
