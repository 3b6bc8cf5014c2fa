"""Verbs that run notebooks."""

from pathlib import Path

import click

from vidrec_lab.cli import options

_collection = click.argument("folder", metavar="[DIR]", required=False, default="")
_out = click.option("--out", type=options.PATH, metavar="DIR", help="Default: under results/runs.")


@click.command()
@_collection
@click.option("--only", multiple=True, metavar="NAME", help="A notebook, such as omega_sweep.")
@options.settings
@_out
@options.jobs
def reproduce(
    folder: str, only: tuple[str, ...], settings: dict[str, str], out: Path | None, jobs: int | None
) -> None:
    """Run the notebooks on a collection; without DIR, on the synthetic demo."""
    from vidrec_lab.runner import reproduce

    names = [name.strip() for given in only for name in given.split(",")]
    run, outcomes = reproduce.reproduce(folder, names, settings, out, jobs)
    click.echo(f"Notebooks, tables and figures are in {run}; start at report.html")
    if failed := [name for name, outcome in outcomes.items() if outcome.status == "failed"]:
        raise click.ClickException(f"failed: {', '.join(failed)}")


@click.command()
@click.argument("name")
@_collection
@click.option(
    "--grid",
    multiple=True,
    required=True,
    metavar="K=V1,V2",
    callback=options.parse_pairs,
    help="Values to try; put a list in brackets.",
)
@options.settings
@_out
@click.option("--table", metavar="NAME", help="Which of the notebook's tables to join.")
@options.jobs
@options.scheduler
def sweep(
    name: str,
    folder: str,
    grid: dict[str, str],
    settings: dict[str, str],
    out: Path | None,
    table: str | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Run the notebook NAME once per grid point, and join the results. Run it again to resume."""
    from vidrec_lab.runner import notebooks, sweep

    values = {setting: notebooks.split_values(text) for setting, text in grid.items()}
    run, points = sweep.sweep(name, values, folder, settings, out, table, jobs, scheduler)
    joined = (
        "sweep.csv and sweep.png are" if (run / "sweep.csv").exists() else "No table came out; see"
    )
    click.echo(f"{joined} in {run}")
    if failed := int((points["status"] == "failed").sum()):
        raise click.ClickException(f"{failed} of {len(points)} points failed; see points.csv")


@click.command()
def init() -> None:
    """Copy the notebooks into ./notebooks. A notebook that is already there stays as it is."""
    from vidrec_lab.paths import working_folder
    from vidrec_lab.runner.notebooks import copy_to

    folder = working_folder() / "notebooks"
    copied, kept = copy_to(folder)
    click.echo(
        f"Copied {len(copied)} notebooks to {folder}" + (f"; kept {len(kept)}" if kept else "")
    )


COMMANDS = [reproduce, sweep, init]
