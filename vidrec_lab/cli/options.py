"""Options that several verbs share."""

from pathlib import Path
from typing import Any

import click

from vidrec_lab.support.paths import user_path


class _UserPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(user_path(value), param, ctx)


PATH = _UserPath(path_type=Path)


def parse_pairs(
    _: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE", param=option)
        if name in parsed:
            raise click.BadParameter(f"{name} is given twice", param=option)
        parsed[name] = value
    return parsed


collection = click.argument("folder", metavar="DIR", type=PATH)
destination = click.option("--to", type=PATH, required=True, metavar="DIR", help="Where to write.")
settings = click.option(
    "--set", "settings", multiple=True, metavar="K=V", callback=parse_pairs, help="A setting."
)
jobs = click.option("--jobs", type=click.IntRange(min=1), help="Processes; default: all cores.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to work on.")
