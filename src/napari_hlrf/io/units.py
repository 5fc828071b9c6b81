"""Files name their units in many ways. We keep lengths in µm and times in seconds."""

import math

_MICRONS = {
    1e-4: ("å", "angstrom"),
    1e-3: ("nm", "nanometer"),
    # Micro sign, Greek mu, and ImageJ's escape for the first.
    1.0: ("\u00b5m", "\u03bcm", "\\u00b5m", "um", "micron", "micrometer"),
    1e3: ("mm", "millimeter"),
    1e4: ("cm", "centimeter"),
    1e6: ("m", "meter"),
}
_SECONDS = {
    1e-9: ("ns", "nanosecond"),
    1e-6: ("\u00b5s", "\u03bcs", "\\u00b5s", "us", "usec", "microsecond"),
    1e-3: ("ms", "msec", "millisecond"),
    1.0: ("s", "sec", "second"),
    60.0: ("min", "minute"),
    3600.0: ("h", "hr", "hour"),
    86400.0: ("d", "day"),
}


def microns(value: object, unit: object) -> float | None:
    """A length in µm; None if it is not a positive number in a unit that we know."""
    return _convert(value, unit, _MICRONS)


def seconds(value: object, unit: object) -> float | None:
    """A duration in seconds; None if it is not a positive number in a unit that we know."""
    return _convert(value, unit, _SECONDS)


def known(**steps: float | None) -> dict[str, float]:
    """A `Source.spacing` of those steps that the file has."""
    return {axis: step for axis, step in steps.items() if step}


def ngff_name(unit: str) -> str | None:
    """OME-Zarr's name for a unit, if it has one."""
    every = (*_MICRONS.values(), *_SECONDS.values())
    return next((names[-1] for names in every if unit.lower() in names), None)


def _convert(value: object, unit: object, table: dict[float, tuple[str, ...]]) -> float | None:
    name = str(unit).strip().lower().replace("metre", "meter")
    if value in (None, "") or not 0 < (number := float(str(value))) < math.inf:
        return None
    spellings = {name, name.removesuffix("s") if len(name) > 3 else name}
    return next((number * size for size, names in table.items() if spellings & {*names}), None)
