"""Answers the window's real dialogs."""

from contextlib import contextmanager

from qtpy.QtCore import QMetaObject, QTimer
from qtpy.QtWidgets import QApplication, QLineEdit, QMessageBox, QProgressDialog


@contextmanager
def answering(*answers, otherwise=None):
    """Hand each modal dialog that opens to the next of `answers`. One left open is cancelled."""
    waiting, seen, failures = list(answers), [], []

    def look():
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog in seen or isinstance(dialog, QProgressDialog):
            return
        seen.append(dialog)
        # A timer does not fire again while its slot waits for a dialog of its own.
        QTimer.singleShot(0, lambda: answer(dialog))

    def answer(dialog):
        try:
            assert waiting or otherwise, f"nobody expected the dialog {dialog.windowTitle()!r}"
            (waiting.pop(0) if waiting else otherwise)(dialog)
        except Exception as error:
            failures.append(error)
        if dialog.isVisible():
            dialog.reject()

    timer = QTimer()
    timer.timeout.connect(look)
    timer.start(10)
    try:
        yield
    finally:
        timer.stop()
    if failures:
        raise failures[0]
    assert not waiting, "a dialog did not open"


def choose_file(path):
    def answer(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        QMetaObject.invokeMethod(dialog, "accept")

    return answer


def choose_item(words=""):
    def answer(dialog):
        dialog.setTextValue(next(item for item in dialog.comboBoxItems() if words in item))
        dialog.accept()

    return answer


def fill_in(*texts):
    def answer(dialog):
        for line, text in zip(dialog.findChildren(QLineEdit), texts, strict=True):
            line.setText(text)
        dialog.accept()

    return answer


def say_yes(box):
    box.button(QMessageBox.StandardButton.Yes).click()


def choose_exports(folder, *formats, accepted_only=False, every=1):
    def answer(dialog):
        for name, box in dialog.formats.items():
            box.setChecked(name in formats)
        dialog.accepted_only.setChecked(accepted_only)
        dialog.every.setValue(every)
        dialog.folder.value = folder
        dialog.accept()

    return answer
