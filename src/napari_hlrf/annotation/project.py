"""The life of a project: making, opening, saving and closing it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from napari_hlrf.annotation import outdating
from napari_hlrf.annotation.mending import mend
from napari_hlrf.annotation.stepping import Stepper
from napari_hlrf.annotation.storage import folder as folders
from napari_hlrf.annotation.storage.layout import MANIFEST, SCRATCH, VIDEO_COPY
from napari_hlrf.annotation.storage.unsaved import is_unsaved, new_place
from napari_hlrf.annotation.storage.videos import copy_if_fileless, find_video, manifest_for
from napari_hlrf.annotation.store import Store
from napari_hlrf.errors import InputError, ProjectError
from napari_hlrf.io import Video, as_video
from napari_hlrf.settings import Settings

PathLike = str | os.PathLike[str]


class Project:
    """The part of `Annotation` that looks after its folder, its video and its settings."""

    video: Video
    _store: Store
    _stepper: Stepper

    def __init__(
        self,
        video: Any,
        path: PathLike | None = None,
        *,
        axes: str | None = None,
        settings: Settings | None = None,
        **changes: Any,
    ) -> None:
        clip, chosen = as_video(video, axes), combined(settings, changes)
        folder = _absolute(path) if path is not None else new_place(recoverable=True)
        if not folders.is_project(folder):
            self._create(clip, folder, chosen, saved=path is not None)
            return
        self._open(folder, clip)
        try:
            self.configure(settings, **changes)
        except BaseException:
            self.close()
            raise

    @classmethod
    def open(cls, path: PathLike, video: Any = None) -> Self:
        """Open a project. If its video has moved, give it as `video`."""
        project = cls.__new__(cls)
        project._open(_absolute(path), video)
        return project

    @classmethod
    def _scratch(
        cls, video: Video, settings: Settings | None = None, files: dict[str, bytes] | None = None
    ) -> Self:
        """A project that has no undo and is never offered for recovery, empty or from `files`."""
        project = cls.__new__(cls)
        folder = new_place(recoverable=False)
        project._create(
            video, folder, settings or Settings.of(), saved=False, scratch=True, files=files
        )
        return project

    @property
    def path(self) -> Path:
        """The project's folder. Until it is `saved`, that is one of our own choosing."""
        return self._store.journal.folder

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the labels: (T, Y, X)."""
        return self._store.manifest.shape

    @property
    def saved(self) -> bool:
        """Whether it has a folder of the user's, where every change then goes by itself."""
        return self._store.tenancy.saved

    @property
    def keep_unsaved(self) -> bool:
        """Whether work that is not `saved` outlasts `close`. It always outlasts a crash."""
        return self._store.tenancy.keep_unsaved

    @keep_unsaved.setter
    def keep_unsaved(self, keep: bool) -> None:
        self._store.tenancy.keep_unsaved = keep

    @property
    def closed(self) -> bool:
        return self._store.closed

    @property
    def settings(self) -> Settings:
        return self._store.settings

    def configure(self, settings: Settings | None = None, **changes: Any) -> None:
        """Change the settings, which outdates what was propagated. A preset resets them all."""
        store, own = self._store, None if "preset" in changes else self.settings
        if (chosen := combined(settings or own, changes)) == self.settings:
            return
        with store.action("change of settings"):
            for name, value in chosen.model_dump(mode="json").items():
                store.journal.put("settings", name, value)
            if not outdating.has_adopted(store):
                outdating.rerun(store, None, range(store.length), None)

    def save_as(self, path: PathLike) -> None:
        """Go on in a new folder. One that was saved before stays as it is now."""
        store, target = self._store, _absolute(path)
        if target.resolve() == self.path.resolve() and self.saved:
            return
        if self.path.resolve() in target.resolve().parents:
            raise InputError(f"{target} is inside the project. Choose another place.")
        manifest = manifest_for(self.video, target)
        with store.changing():
            old, tenancy = self.path, store.tenancy
            with folders.new_folder(target) as draft:
                (draft / SCRATCH).mkdir()
                for name, file in folders.files_of(old, without=(MANIFEST,)):
                    (draft / name).parent.mkdir(exist_ok=True)
                    shutil.copyfile(file, draft / name)
                if not (draft / VIDEO_COPY).exists():
                    copy_if_fileless(self.video, draft)
                (draft / MANIFEST).write_bytes(manifest.text())
                folders.flush(draft)
            unlock_old, tenancy.unlock = tenancy.unlock, folders.lock(target)
            store.journal.move_to(target)
            was_saved, tenancy.saved, store.manifest = tenancy.saved, True, manifest
            unlock_old()
            if not was_saved:
                shutil.rmtree(old, ignore_errors=True)

    def close(self) -> None:
        """Stop any run, and let go of the folder."""
        self._store.close()
        self._stepper.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _create(
        self,
        video: Video,
        folder: Path,
        settings: Settings,
        *,
        saved: bool,
        scratch: bool = False,
        files: dict[str, bytes] | None = None,
    ) -> None:
        folders.check_size((len(video), *video.frame_shape))
        manifest = manifest_for(video, folder)
        with folders.new_folder(folder, private=not saved) as draft:
            folders.lay_out(draft, manifest, settings.model_dump(mode="json"))
            for name, content in (files or {}).items():
                (draft / name).write_bytes(content)
            if saved:
                copy_if_fileless(video, draft)
                folders.flush(draft)
        self._begin(video, Store(folder, manifest, saved=saved, scratch=scratch))

    def _open(self, folder: Path, given: Any) -> None:
        manifest = folders.read_manifest(folder)
        video = find_video(folder, manifest, given)
        store = Store(folder, manifest, saved=not is_unsaved(folder), scratch=False)
        store.tenancy.keep_unsaved = True
        try:
            _ = store.settings  # bad ones are refused now, and not at the first step
            mend(store)
        except BaseException:
            store.abandon()
            raise
        if video.path and (moved := manifest_for(video, folder)) != manifest:
            with suppress(ProjectError):  # it is then looked for again next time
                folders.write_manifest(folder, moved)
        self._begin(video, store)

    def _begin(self, video: Video, store: Store) -> None:
        self.video, self._store, self._stepper = video, store, Stepper(store, video)


def combined(settings: Settings | None, changes: dict[str, Any]) -> Settings:
    return Settings.of(**(settings.model_dump() if settings else {}) | changes)


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().absolute()
