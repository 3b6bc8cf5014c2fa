"""The verb that measures speed."""

import json

import click


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, default="")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--only", multiple=True, metavar="PART", help="Such as emd, search or growth.")
@click.option("--all", "everything", is_flag=True, help="Add growth, decoding and network.")
@click.option("--hours", type=float, default=200, show_default=True, help="Size of the search.")
def bench(
    folder: str, as_json: bool, only: tuple[str, ...], everything: bool, hours: float
) -> None:
    """Measure the kit beside its peers; without DIR, on the synthetic demo."""
    from vidrec_lab.bench import suite

    parts = [part.strip() for given in only for part in given.split(",")]
    figures = suite.bench(folder, parts or suite.PEERS + suite.LONG * everything, hours)
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    for key, value in figures.items():
        target = suite.against_target(key, value)
        click.echo(f"{key:<40} {suite.shown(value):>12}  {target}".rstrip())


COMMANDS = [bench]
