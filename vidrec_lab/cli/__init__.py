"""The command line. Each module here adds its `COMMANDS`, and imports its work only when run."""

import gc
import importlib
import io
import os
import pkgutil
import signal
import sys
import warnings
from typing import Any

import click

from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import tool_folders


def _print_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


class _Verbs(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """A user's mistake is one line, never a traceback."""
        with warnings.catch_warnings():
            warnings.showwarning = _print_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (InputError, OSError, UnicodeDecodeError) as error:
                raise click.ClickException(" ".join(str(error).split())) from error


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vidrec-lab")
def cli() -> None:
    """Reproduce Zhou et al. 2015 and Wu et al. 2008 on any collection of videos."""


for _module in pkgutil.iter_modules(__path__):
    for _command in getattr(importlib.import_module(f"{__name__}.{_module.name}"), "COMMANDS", ()):
        cli.add_command(_command)


def _write_any_text() -> None:
    """Write files and pipes in UTF-8. Windows would use cp1252, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            # Line ends are left alone, or Windows would double those of a CSV table.
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="")


def main() -> None:
    gc.set_threshold(50_000)  # At the default, a tenth of the time goes on seeking cycles.
    _write_any_text()
    # A scheduler's kill should clean up partial files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ.update(tool_folders() | os.environ)
    cli()
