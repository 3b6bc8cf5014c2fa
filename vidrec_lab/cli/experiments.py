"""Verbs that run notebooks."""

from typing import Any

import click

from vidrec_lab.cli import options

_collection = click.argument("folders", metavar="[DIR]...", nargs=-1)
_out = click.option("--out", type=options.PATH, metavar="DIR", help="Default: under results/runs.")


@click.command()
@_collection
@click.option("--only", multiple=True, metavar="NAME", help="A notebook, such as omega_sweep.")
@options.settings
@_out
@options.jobs
def reproduce(folders: tuple[str, ...], only: tuple[str, ...], **choices: Any) -> None:
    """Run the notebooks on each collection; without DIR, on the synthetic demo."""
    from vidrec_lab.cli.runner import reproduce

    names = [name.strip() for given in only for name in given.split(",")]
    if len(folders) > 1:
        run, outcomes = reproduce.reproduce_several(folders, names, **choices)
    else:
        run, outcomes = reproduce.reproduce("".join(folders), names, **choices)
    click.echo(f"Notebooks, tables and figures are in {run}; start at report.html")
    if failed := [name for name, outcome in outcomes.items() if outcome.status == "failed"]:
        raise click.ClickException(f"failed: {', '.join(failed)}")


@click.command()
@click.argument("name")
@_collection
@click.option(
    "--grid",
    multiple=True,
    metavar="K=V1,V2",
    callback=options.parse_pairs,
    help="Values to try; put a list in brackets.",
)
@options.settings
@_out
@click.option("--table", metavar="NAME", help="Which of the notebook's tables to join.")
@click.option("--force", is_flag=True, help="Run the points that are done again too.")
@options.jobs
@options.scheduler
def sweep(name: str, folders: tuple[str, ...], grid: dict[str, str], **choices: Any) -> None:
    """Run the notebook NAME once per grid point, and join the results. Run it again to resume."""
    from vidrec_lab.cli.runner import notebooks, sweep

    if not grid and len(folders) < 2:
        raise click.UsageError("give --grid, or several collections")
    values = {setting: notebooks.split_values(text) for setting, text in grid.items()}
    run, points = sweep.sweep(name, values, folders, **choices)
    joined = (
        "sweep.csv and sweep.png are" if (run / "sweep.csv").exists() else "No table came out; see"
    )
    click.echo(f"{joined} in {run}")
    if failed := int((points["status"] == "failed").sum()):
        raise click.ClickException(f"{failed} of {len(points)} points failed; see points.csv")


@click.command()
def init() -> None:
    """Copy the notebooks into ./notebooks. A notebook that is already there stays as it is."""
    from vidrec_lab.cli.runner.notebooks import copy_to
    from vidrec_lab.support.paths import working_folder

    folder = working_folder() / "notebooks"
    copied, kept = copy_to(folder)
    click.echo(
        f"Copied {len(copied)} notebooks to {folder}" + (f"; kept {len(kept)}" if kept else "")
    )


COMMANDS = [reproduce, sweep, init]
