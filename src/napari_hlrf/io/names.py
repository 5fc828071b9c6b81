"""Numbered file names."""

import re
from collections.abc import Collection
from pathlib import Path

NUMBER = re.compile("([0-9]+)")


def natural(name: str) -> list[int | str]:
    """A sort key that puts img2 before img10."""
    return [int(part) if i % 2 else part for i, part in enumerate(NUMBER.split(name.lower()))]


def numbers_in(name: str) -> list[int]:
    """Each run of digits."""
    return [int(digits) for digits in NUMBER.findall(name)]


def counter(names: Collection[str]) -> list[int] | None:
    """The number that tells each of these names from the others, if one does."""
    numbers = [numbers_in(name) for name in names]
    for place in range(1, 1 + min(map(len, numbers), default=0)):
        if len({found[-place] for found in numbers}) == len(names):
            return [found[-place] for found in numbers]
    return None


def visible_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's files of these kinds, in natural order."""
    files = (f for f in folder.glob("[!.]*") if f.suffix.lower() in suffixes and f.is_file())
    return sorted(files, key=lambda file: (natural(file.stem), file.name))


def sequences(files: list[Path]) -> tuple[list[list[Path]], list[Path]]:
    """Files whose names differ only in their numbers, longest run first; and the strays."""
    one_of_each = len({file.stem for file in files}) == len(files)
    groups: dict[str, list[Path]] = {}
    for file in files:
        name = file.stem if one_of_each else file.name
        groups.setdefault(NUMBER.sub("#", name.lower()), []).append(file)
    ranked = sorted(groups.values(), key=len, reverse=True)
    longest = len(ranked[0])
    if longest == 1 or sum(len(group) == 1 for group in ranked) > 4 * longest:
        return [files], []
    kept = [group for group in ranked if len(group) > 1 and 3 * len(group) >= longest]
    return kept, [file for group in ranked[len(kept) :] for file in group]
