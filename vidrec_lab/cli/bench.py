"""The verb that measures speed."""

import json
from pathlib import Path

import click

from vidrec_lab.cli.options import PATH


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, default="")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--only", multiple=True, metavar="PART", help="Such as emd, search or fits.")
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
    from vidrec_lab.cli.benchmarks import suite

    if summarise:
        click.echo(f"Wrote {suite.write_page(summarise)}")
        return
    cases = [part.strip() for given in only for part in given.split(",")]
    cases = cases or [name for name in suite.CASES if everything or name not in suite.LONG]
    figures = suite.bench(folder, cases, hours, scale)
    click.echo(json.dumps(figures, indent=2) if as_json else suite.table(figures))


COMMANDS = [bench]
