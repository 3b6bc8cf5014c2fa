"""The verb that measures speed."""

import json
from pathlib import Path

import click

from vidrec_lab.cli.options import PATH


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, default="")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--only", multiple=True, metavar="PART", help="Such as emd, search or growth.")
@click.option("--all", "everything", is_flag=True, help="Add the long parts, on growth and memory.")
@click.option("--hours", type=float, default=200, show_default=True, help="Size of the search.")
@click.option(
    "--scale",
    type=click.FloatRange(0, 10, min_open=True),
    default=1,
    show_default=True,
    help="Multiplies the sizes of the made-up runs and collections.",
)
@click.option(
    "--summarise",
    type=PATH,
    metavar="FOLDER",
    help="Measure nothing; write FOLDER.md from the JSON files in FOLDER.",
)
def bench(
    folder: str,
    as_json: bool,
    only: tuple[str, ...],
    everything: bool,
    hours: float,
    scale: float,
    summarise: Path | None,
) -> None:
    """Measure the kit beside its peers; without DIR, on the synthetic demo."""
    from vidrec_lab.cli.benchmarks import suite, summary

    if summarise:
        click.echo(f"Wrote {summary.write_page(summarise)}")
        return
    parts = [part.strip() for given in only for part in given.split(",")]
    figures = suite.bench(
        folder, parts or suite.PEERS + suite.LONG * everything, hours, scale=scale
    )
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    for key, value in figures.items():
        line = summary.HEADLINES.get(key)
        target = f"target {line.against_target(value)}" if line and line.target else ""
        click.echo(f"{key:<40} {summary.shown(value):>12}  {target}".rstrip())


COMMANDS = [bench]
