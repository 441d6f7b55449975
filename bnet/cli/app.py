"""The list of commands, and the parser that typer builds from their signatures."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from typing import Annotated, Any, cast

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

import bnet
from bnet.cli.options import decoded

_MODULES = {
    "learning": ["fit", "learn", "evaluate"],
    "query": ["query"],
    "diagnosis": ["influence", "next", "sensitivity"],
    "solve": ["solve"],
    "effect": ["effect"],
    "rows": ["predict", "forecast", "sample"],
    "pictures": ["draw", "explore"],
    "files": ["show", "convert"],
}
COMMANDS = {command: module for module, commands in _MODULES.items() for command in commands}
"""Each command's module in ``commands``, in the order of the help."""


class _Command(TyperCommand):
    """Its help shows arguments as they are named, without their Python types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(name for name, _ in self._arguments()), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = [param for param in self.get_params(ctx) if not isinstance(param, TyperArgument)]
        with formatter.section("Arguments"):
            formatter.write_dl(self._arguments())
        with formatter.section("Options"):
            formatter.write_dl([option.get_help_record(ctx) for option in options])

    def _arguments(self) -> list[tuple[str, str]]:
        arguments = [param for param in self.params if isinstance(param, TyperArgument)]
        return [(str(argument.metavar), str(argument.help)) for argument in arguments]


def build(names: Iterable[str]) -> TyperGroup:
    """Each option takes time to set up, so a run builds only the command that it needs."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(**_help(_program))(_program)
    for name in names:
        command = getattr(import_module(f"bnet.cli.commands.{COMMANDS[name]}"), name)
        app.command(name, cls=_Command, **_help(command))(_with_groups_expanded(command))
    return cast(TyperGroup, typer.main.get_command(app))


@cache
def flags() -> dict[str, str]:
    """Each option by the name of its parameter, which is the library's keyword."""
    return {
        parameter.name: max(parameter.opts, key=len)
        for command in build(COMMANDS).commands.values()
        for parameter in command.params
        if parameter.name and parameter.param_type_name == "option"
    }


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bnet {bnet.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Bayesian networks: learn them from data, query them and draw them.

    Examples:
      bnet learn melons.csv --ignore 编号 -o melons.json
      bnet query melons.json 好瓜 --given 纹理=清晰
      bnet predict melons.json new.csv --target 好瓜 -o out.csv
      bnet draw melons.json -o melons.svg
      bnet query --help
    """


def _help(command: Callable[..., None]) -> dict[str, Any]:
    text, title, examples = inspect.cleandoc(command.__doc__ or "").partition("Examples:")
    return {"help": text, "epilog": f"\b\n{title}{examples}"}  # \b keeps the lines as they are


def _with_groups_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass stands for one option for each of its fields."""
    groups: dict[str, Any] = {}
    expanded: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            expanded += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            expanded.append(parameter)

    def run(**given: Any) -> None:
        values = {name: decoded(value) for name, value in given.items()}
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in expanded]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {keyword.name: keyword.annotation for keyword in keywords}
    return run
