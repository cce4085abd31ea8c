"""The commands. Each is a shell around one public function."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import claimloop
from claimloop.cli import discovering, display, normalization, sentence_types
from claimloop.cli.prompts import ask_in_terminal, choose_size_in_terminal
from claimloop.plurals import counted
from claimloop.process import tune

app = typer.Typer(
    help="Who makes a claim, how often and when.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(normalization.app)
app.add_typer(sentence_types.app, name="sentence-types")

StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The folder with study.toml.")]
_LABELS = "A table with the columns id, claim, answer and, optionally, coder."
StandIn = Annotated[Path | None, typer.Option(metavar="FILE", help=f"Stands in for you. {_LABELS}")]
Coder = Annotated[str | None, typer.Option(metavar="NAME", help="Whose answers these are.")]


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("claimloop-demo")) -> None:
    """Build and run the demo study on State of the Union addresses."""
    display.show_status(claimloop.demo(folder))


@app.command()
def init(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="The folder for the new study.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders or patterns.")],
    claim: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A claim; may be repeated.")] = None,
) -> None:
    """Recognise the files, show a preview and write a commented study.toml."""
    display.show_started(claimloop.init(study, files, claim or ()), study, bool(claim))


app.command()(discovering.discover)


@app.command()
def run(
    study: StudyFolder,
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day, month or year.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="The last day, month or year.")
    ] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Score only N random documents.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="STEP", help="Stop after documents, passages, statements or scores.")
    ] = None,
) -> None:
    """Bring the results up to date."""
    display.show_status(claimloop.run(study, start=start, end=end, sample=sample, until=until))


@app.command()
def status(study: StudyFolder) -> None:
    """Show each claim's state and the next thing to do."""
    display.show_status(claimloop.status(study))


@app.command("open")
def open_workbench(
    study: StudyFolder,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8765,
    share: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Listen there, with an access token; 0.0.0.0 is everywhere."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Open the workbench: read, try wordings, answer, diagnose and compare coders."""
    claimloop.open_workbench(study, port, share=share, browser=browser)


@app.command()
def calibrate(
    study: StudyFolder,
    labels: StandIn = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="Answers for each claim, earlier ones included.")
    ] = None,
    claim: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this claim; may be repeated.")
    ] = None,
    coder: Coder = None,
) -> None:
    """Answer yes/no questions on each claim, then update the results."""
    ask = None if labels else ask_in_terminal
    done = claimloop.calibrate(study, labels=labels, ask=ask, budget=budget, claims=claim or (), coder=coder)
    for name, reason in done.stopped.items():
        display.say(f"{name}: no more questions; {reason}.")
    display.show_status(done.status)


@app.command()
def audit(
    study: StudyFolder,
    labels: StandIn = None,
    budget: Annotated[int | None, typer.Option(metavar="N", help="The size of each claim's sample.")] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the unanswered documents here, as CSV to label."),
    ] = None,
    claim: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this claim or measure; may be repeated.")
    ] = None,
    coder: Coder = None,
) -> None:
    """Answer a blind random sample, for corrected shares with 95% intervals."""
    ask, choose = (None, None) if labels or sheet else (ask_in_terminal, choose_size_in_terminal)
    done = claimloop.audit(
        study,
        labels=labels,
        ask=ask,
        sheet=sheet,
        budget=budget,
        choose=choose,
        claims=claim or (),
        coder=coder,
    )
    for name, reason in done.stopped.items():
        display.say(f"{name}: {reason}.")
    display.show_status(done.status)


@app.command()
def packet(
    study: StudyFolder,
    coder: Annotated[str, typer.Option(metavar="NAME", help="Who will answer it.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .html file to write.")],
    claim: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this claim.")] = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="Questions on each claim.")] = None,
) -> None:
    """Write a page of questions for a coder on another laptop."""
    path = claimloop.packet(study, out, coder=coder, claims=claim or (), size=size)
    display.say(f"Send {path} to {coder}. Add the answers that come back with `claimloop merge`.")


@app.command()
def merge(study: StudyFolder, files: Annotated[list[Path], typer.Argument(metavar="FILE...")]) -> None:
    """Add the answers that came back from packets, then update the results."""
    for merged in claimloop.merge(study, files):
        display.say(str(merged))
    display.show_status(claimloop.status(study))


@app.command()
def evaluate(study: StudyFolder, labels: Annotated[Path, typer.Option(metavar="FILE", help=_LABELS)]) -> None:
    """Compare the matches with labels that calibration never saw: precision, recall, F1."""
    display.show_evaluations(claimloop.evaluate(study, labels))


@app.command()
def export(
    study: StudyFolder,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of results/bundle.zip.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column to carry as it is; may be repeated.")
    ] = None,
) -> None:
    """Write the replication bundle, without texts, links, ids or handles."""
    done = claimloop.export(study, out, columns=column or ())
    display.say(f"Wrote {done.bundle}. `claimloop rebuild BUNDLE` recomputes the results from it.")
    if done.hidden:
        display.say(f"Groups of {', '.join(done.hidden)} have pseudonyms; --column NAME shows their values.")
    display.say(f"Keep {done.key} to yourself: it is the key to the pseudonyms.", "yellow")


@app.command()
def rebuild(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="The zip file, or its unpacked folder.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Instead of a folder beside it.")] = None,
) -> None:
    """Recompute a bundle's tables, report and figures, without a model or the texts."""
    done = claimloop.rebuild(bundle, out)
    same = counted(len(done.same), "table equals", "tables equal")
    display.say(f"Rebuilt in {done.folder}. {same} the study's own.")
    if done.different:
        raise claimloop.ClaimloopError(
            f"These tables differ from the study's own: {', '.join(done.different)}. The bundle was changed, "
            f"or it needs the claimloop that made it ({done.made_with})."
        )


@app.command()
def finetune(
    study: StudyFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Instead of the answers. {_LABELS}")
    ] = None,
) -> None:
    """Train a copy of the study's model on hundreds of labels."""
    examples = claimloop.finetune(study, out, labels=labels)
    display.say(
        f"Trained on {counted(examples, 'label')}. To use the model, put this in study.toml and run again:"
    )
    display.say(f"[scoring]\nmodel = '{out.resolve()}'")
    display.say("To use it for viewpoints only, write [classification] in place of [scoring].")


@app.command()
def dagster(study: StudyFolder, port: Annotated[int, typer.Option(metavar="N")] = 3000) -> None:
    """Serve Dagster's interface, and keep the study up to date meanwhile."""
    raise typer.Exit(claimloop.dagster(study, port))


def main() -> None:
    tune()
    try:
        app(prog_name="claimloop")
    except claimloop.ClaimloopError as error:
        sys.exit(f"Error: {display.printable(str(error))}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check the path, its permissions and the room on the disk.")
