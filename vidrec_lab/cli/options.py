"""Options that several verbs share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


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
