"""Step 1: get objects onto a frame."""

from pathlib import Path

from qtpy.QtWidgets import QFileDialog

from napari_hlrf.io import read_labels
from napari_hlrf.widgets.controls import column, heading, menu_button, row
from napari_hlrf.widgets.desk import Desk
from napari_hlrf.widgets.prompt_tools import ClickTool, ScribbleTool
from napari_hlrf.widgets.suggestions import Suggester


class PaintStep:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        suggester = Suggester(desk)
        self.click, self.scribble = ClickTool(desk, suggester), ScribbleTool(desk, suggester)
        next_id = desk.action("Next id", "Paint a new object with the brush (M)", self.next_id)
        find_rest = desk.action(
            "Find the rest",
            "Label the objects on this frame that look like the painted ones",
            suggester.find_rest,
            "Shift-F",
        )
        more = menu_button(
            "More",
            desk.action(
                "Snap to edges",
                "Fit the selected object's rough outline to the image",
                suggester.snap,
                "Shift-W",
            ),
            desk.action(
                "From shapes or points",
                "Make an object of each box, outline or point in a Shapes or Points layer",
                suggester.from_layer,
            ),
            None,
            desk.action(
                "Import a file…",
                "An image or stack of ids, ImageJ ROIs, LabelMe or COCO",
                lambda: self.import_labels(QFileDialog.getOpenFileName(None, "Import labels")[0]),
            ),
            desk.action(
                "Import a folder…",
                "Masks that are named by frame number",
                lambda: self.import_labels(QFileDialog.getExistingDirectory(None, "Import labels")),
            ),
        )
        self.widget = column(
            heading("1  Paint"),
            row(next_id, self.click.action, self.scribble.action),
            row(find_rest, more),
        )

    def next_id(self) -> None:
        session = self.desk.need_session()
        id_ = session.select_new_id()
        self.desk.viewer.layers.selection.active = session.layer
        session.layer.visible, session.layer.mode = True, "paint"
        self.desk.message.say(f"Paint object {id_}. M gives the next id.")

    def import_labels(self, path: str | Path, frame: int | None = None) -> None:
        if not path:
            return
        session = self.desk.need_session()
        work = session.work

        def take() -> list[int]:
            frames = read_labels(path, work.video, frame)
            with work.one_step("import"):
                frames.apply(work)
            return sorted(frames)

        def report(frames: list[int]) -> None:
            session.go_to(frames[0])
            self.desk.message.say(f"Imported {len(frames)} keyframe(s), from frame {frames[0]}.")

        self.desk.message.say("Importing…")
        session.operate(take, report)
