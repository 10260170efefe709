"""The `oculab` command."""

import io
import signal
import sys
import warnings
from typing import Annotated

import typer

from ..analysis.errors import DataError
from ..analysis.pipeline.workers import tune_process
from ..hardware.errors import HardwareError
from .commands import analysing, authoring, demo, export, fetch, importing, ledger, quality, replaying, rig, running
from .errors import UserError

app = typer.Typer(
    help="Describe an eye-tracking study in one YAML file, then pilot, run and analyse it. Begin with `oculab demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _tell_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"Oculab {version('oculab')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_tell_version, help="Show the version.")] = False,
) -> None:
    pass


app.command()(demo.demo)
app.command("list")(authoring.list_built_ins)
app.command()(authoring.new)
app.command()(authoring.check)
app.command()(authoring.preview)
app.command()(authoring.schema)
app.command()(running.pilot)
app.command()(running.run)
app.command()(running.simulate)
app.command()(ledger.status)
app.command()(ledger.exclude)
app.command()(ledger.backup)
app.command()(ledger.verify)
app.command()(fetch.fetch)
app.command("import")(importing.import_)
app.command()(quality.quality)
app.command()(analysing.analyse)
app.command()(analysing.fit)
app.command()(analysing.power)
app.command()(replaying.replay)
app.add_typer(export.app, name="export")
app.add_typer(rig.app, name="rig")


def main() -> None:
    tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A Windows console cannot show every character.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    for stop in (signal.SIGINT, signal.SIGTERM):  # A shell starts a background job with SIGINT ignored.
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="oculab")
    except (UserError, DataError, HardwareError) as error:
        sys.exit(f"Error: {error}")
    except PermissionError as error:
        sys.exit(f"Error: {error.filename or error}: not permitted. If it is open in another program, close it there.")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
