"""The `lab scan` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lab.course.scan import scan as scan_with_lessons
from lab.diagnosis.scanner import Effect, Finding, Report
from lab.errors import BadInput


def scan(
    paths: Annotated[list[Path], typer.Argument(help="DAG files, or folders of them.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Show the safe changes, and apply them on a yes.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --fix: do not ask.")] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EFFECT",
            help="Exit with 1 only for this effect or a worse one. From the worst: "
            "fails-to-import, fails-when-run, silently-wrong, deprecated.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Ignore a rule. May be repeated.")
    ] = None,
) -> None:
    """Say what Airflow 3 does with DAG code. Exits with 1 if there are findings."""
    if fix and as_json:
        raise BadInput(
            "--fix and --json cannot be used together.",
            next_step="Run with --fix first, then with --json for what is left.",
        )
    if yes and not fix:
        raise BadInput("--yes can only be used with --fix.", next_step="Add --fix.")
    failing = _at_least(fail_on or ())
    report = scan_with_lessons(*paths, ignore=ignore or ())
    if fix and report.findings:
        remaining = _fix(report, yes)
    else:
        print(report.to_json() if as_json else report)
        remaining = report.findings
    raise typer.Exit(1 if any(finding.effect in failing for finding in remaining) else 0)


def _fix(report: Report, yes: bool) -> Sequence[Finding]:
    """Offer the fixes, and return the findings that remain."""
    fixes = report.fixes()
    print(fixes, flush=True)
    if fixes.changes and (yes or typer.confirm("Apply these changes?")):
        print(fixes.apply())
        return fixes.left
    print("No file was changed.")
    return report.findings


def _at_least(names: Sequence[str]) -> list[Effect]:
    """The effects that are named, and all that are worse. With no name, every effect."""
    effects = list(Effect)
    try:
        named = [Effect(name.lower().replace("-", " ").replace("_", " ")) for name in names]
    except ValueError:
        choices = ", ".join(effect.replace(" ", "-") for effect in Effect)
        raise BadInput(
            f"--fail-on takes an effect, and was given {', '.join(map(repr, names))}.",
            next_step=f"Choose from {choices}.",
        ) from None
    return effects[: max(map(effects.index, named or effects)) + 1]
