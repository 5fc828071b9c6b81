"""Forms that are generated from the settings models."""

from typing import Any, Literal, get_args, get_origin

from magicgui import widgets
from pydantic.fields import FieldInfo

from napari_hlrf.settings import CheckedModel


class ModelForm(widgets.Container):
    """A control for each field of `model`, with the field's description as its tooltip.

    A change of `preset`, if the model has one, refills the rest. The fields in `apart` get a
    control in `controls`, but it is for the caller to place.
    """

    def __init__(self, model: type[CheckedModel], apart: tuple[str, ...] = ()) -> None:
        self.model = model
        self.controls = {name: _control(name, field) for name, field in model.model_fields.items()}
        super().__init__(widgets=[c for name, c in self.controls.items() if name not in apart])
        self.margins = (0, 0, 0, 0)
        self.native.layout().setSpacing(2)
        self.fill(model.model_construct())
        if "preset" in self.controls:
            self.controls["preset"].changed.connect(self._refill)

    def read(self) -> Any:
        """The model with the values shown. A bad one raises an `InputError` that names it."""
        return self.model.of(**{name: _value(c) for name, c in self.controls.items()})

    def fill(self, values: CheckedModel) -> None:
        for name, value in values.model_dump(mode="json").items():
            control = self.controls[name]
            with control.changed.blocked():
                control.value = _text(value) if isinstance(control, widgets.LineEdit) else value

    def _refill(self, preset: str) -> None:
        self.fill(self.model.of(preset=preset))


def _control(name: str, field: FieldInfo) -> Any:
    kind, limits = field.annotation, field.metadata
    options: dict[str, Any] = {"name": name, "tooltip": field.description}
    if get_origin(kind) is Literal:
        return widgets.ComboBox(choices=get_args(kind), **options)
    if kind is bool:
        return widgets.CheckBox(**options)
    if kind is int:
        low = next((limit.ge for limit in limits if hasattr(limit, "ge")), 0)
        high = next((limit.le for limit in limits if hasattr(limit, "le")), 2**31 - 1)
        return widgets.SpinBox(value=low, min=low, max=high, **options)
    # Text keeps a float exactly as it is, where a spin box would round it.
    line = widgets.LineEdit(**options)
    line.native.setPlaceholderText("automatic")
    return line


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value)


def _value(control: Any) -> Any:
    if not isinstance(control, widgets.LineEdit):
        return control.value
    return control.value.strip() or None
