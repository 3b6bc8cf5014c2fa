"""The verb that shows and prunes the cache."""

import click


@click.command()
@click.option("--prune", is_flag=True, help="Delete the entries that have not been used of late.")
@click.option(
    "--days",
    type=click.FloatRange(min=0),
    default=30,
    show_default=True,
    help="How long an entry may lie unused; with 0, --prune deletes them all.",
)
def cache(prune: bool, days: float) -> None:
    """Show the size of the cache, or prune it. What is deleted is computed again when needed."""
    from tqdm import tqdm

    from vidrec_lab.cli.runner import pruning
    from vidrec_lab.support.paths import cache_folder

    def size(entries: list[pruning.Entry]) -> str:
        return str(tqdm.format_sizeof(sum(entry.size for entry in entries), "B"))

    entries = pruning.entries()
    old = [entry for entry in entries if entry.idle_days >= days]
    if prune:
        pruning.delete(old)
        entries = [entry for entry in entries if entry.idle_days < days]
        click.echo(f"Deleted {len(old):,} entries, of {size(old)}.")
    for kind in sorted({entry.kind for entry in entries}):
        some = [entry for entry in entries if entry.kind == kind]
        click.echo(f"{kind:<16}{size(some):>9}{len(some):>9,} entries")
    click.echo(f"The cache in {cache_folder()} holds {size(entries)}.")
    if old and not prune:
        click.echo(f"--prune would delete {size(old)}, unused for {days:g} days.")


COMMANDS = [cache]
