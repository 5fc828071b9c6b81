"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

Command = Callable[..., None]

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there already.")]
FirstFrame = Annotated[
    int | None,
    typer.Option(min=0, help="The frame that the first mask is for, if its name does not say."),
]
SettingsPath = Annotated[
    Path | None, typer.Option("--settings", help="A settings file that the widget saved.")
]


def with_options(**models: type[BaseModel]) -> Callable[[Command], Command]:
    """Give a command an option for each field of each model.

    The command's parameter of the same name as the keyword gets a dict of the options given.
    """

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in models]
        taken = {parameter.name for parameter in own}
        fields = {
            group: {name: field for name, field in model.model_fields.items() if name not in taken}
            for group, model in models.items()
        }

        @functools.wraps(command)
        def with_groups(**values: Any) -> None:
            for group, names in fields.items():
                given = {name: values.pop(name) for name in names}
                values[group] = {name: v for name, v in given.items() if v is not None}
            command(**values)

        added = [_option(n, field, group) for group in fields for n, field in fields[group].items()]
        with_groups.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        with_groups.__annotations__ = {p.name: p.annotation for p in own + added}
        return with_groups

    return decorate


def _option(name: str, field: FieldInfo, group: str) -> inspect.Parameter:
    """Values stay text: the model converts and checks them, as it does for every interface."""
    words = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    listed = (
        ""
        if not words or str(words[-1]) in (field.description or "")
        else ", ".join(map(str, words))
    )
    option = typer.Option(
        help=f"{field.description or ''} {f'One of: {listed}.' if listed else ''}".strip(),
        metavar=None if field.annotation is bool else "NAME" if words else "VALUE",
        rich_help_panel=group.capitalize(),
    )
    kind = bool | None if field.annotation is bool else str | None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )
