"""Results as text for a terminal. Prose is wrapped; a formula stays on one line, so that it can be copied."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from closedform.papers.agreement import REQUIRED_DIGITS, Agreement
from closedform.papers.auditing import Audit
from closedform.report.findings import Checked, Finding, findings, shared_definitions
from closedform.verify.claim_file_results import ClaimFileResult

Lines = Iterator[Text]

STYLES = {"proved": "green", "verified": "green", "passed": "green", "agrees": "green", "undecided": "yellow"}
STATUS_WIDTH = len("undecided ")
LABEL_WIDTH = len("  counterexample  ")
PROSE_LABELS = ("note", "reason")
MAX_WIDTH, MIN_WIDTH = 120, 60  # Of wrapped prose.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def show(lines: Iterable[Text]) -> None:
    """Print, in colour on a terminal. Control characters in users' text never reach it."""
    console = Console(soft_wrap=True, highlight=False)
    text = Text("\n").join(lines)
    text.plain = CONTROL_CHARACTERS.sub(" ", text.plain)
    with console.capture() as captured:  # Rich would otherwise end the program itself on a broken pipe.
        console.print(text)
    print(captured.get(), end="")


def claim_lines(file: ClaimFileResult) -> Lines:
    """The one claim of a command line."""
    claim = findings(file)[0].claim
    yield _status(claim.status, claim.reading.text)
    yield from _evidence(claim)


def files_lines(files: Sequence[ClaimFileResult]) -> Lines:
    for file in files:
        found = findings(file)
        yield from _title(file.file.title or file.file.path)
        yield from _errors(found)
        for finding in (finding for finding in found if finding.holds):
            yield from _finding(finding)
        yield from _section("Definitions, as read", (Text(f"  {entry.text}") for entry in shared_definitions(found)))
        yield from _section("Not checked", _unchecked(file))
    for file in files:
        yield _status(file.outcome, f"{file.file.path}: {_tally(file)}")


def audit_lines(audit: Audit) -> Lines:
    """Errors first, and the verdict on the whole last, where the terminal comes to rest."""
    found = [(paper, findings(paper)) for paper in audit.papers]
    for paper, entries in found:
        yield from _section(f"Errors in: {paper.file.title}", _errors(entries))
    for paper, entries in found:
        holding = (_status(entry.claim.status, entry.heading) for entry in entries if entry.holds)
        yield from _section(f"What holds in: {paper.file.title}", holding)
        yield from _section(f"Not checked in: {paper.file.title}", _unchecked(paper))
    yield from _section("Fast code against its definition: fewest digits", _agreements(audit.cross_checks))
    yield from _title("Summary")
    yield from _summary(audit)


def _summary(audit: Audit) -> Lines:
    for paper in audit.papers:
        yield _status(paper.outcome, f"{paper.file.name}: {_tally(paper)}")
    if audit.derivations:
        errors = [derivation.error for derivation in audit.derivations if derivation.error]
        yield _status("failed" if errors else "passed", "; ".join(errors) or f"{len(audit.derivations)} derivations")
    if checks := audit.cross_checks:
        count = f"{sum(map(bool, checks))} of {len(checks)} cross-checks agree to {REQUIRED_DIGITS} digits or more"
        yield _status("passed" if all(checks) else "failed", count)
    yield Text("\nThe page that --html FILE writes adds the shared definitions and each derivation's steps.", "dim")
    yield Text(f"Audit {audit.outcome}, in {audit.seconds:.0f} s.", "bold")


def _tally(file: ClaimFileResult) -> str:
    surprises = sum(not result for result in file.claims)
    return f"{file.tally}; {f'{surprises} not' if surprises else 'all'} as expected"


def _errors(found: list[Finding]) -> Lines:
    for finding in found:
        if not finding.holds:
            yield from _finding(finding)


def _finding(finding: Finding) -> Lines:
    heading = _status(finding.claim.status, finding.heading, "bold")
    yield heading.append(f"  [{finding.result.claim.id}]", "dim")
    if finding.result.surprise:
        yield _fact("unexpected", finding.result.surprise, "bold red")
    yield from _statement(finding.claim)
    if finding.corrected:
        yield from _correction(finding.corrected, finding.claim)
    yield Text()


def _statement(checked: Checked) -> Lines:
    if checked.printed:
        yield _fact("as printed", checked.printed)
    yield from _formula("claim", checked)
    yield from _evidence(checked)


def _correction(corrected: Checked, original: Checked) -> Lines:
    """Only what it changes."""
    yield _fact("correction", corrected.status, f"bold {_style(corrected.status)}")
    if corrected.source != original.source:
        yield from _formula("corrected", corrected)
    yield from _evidence(corrected)


def _formula(label: str, checked: Checked) -> Lines:
    if checked.has_decimals:
        yield _fact(label, checked.source)
    yield _fact("read as" if checked.has_decimals else label, checked.reading.text)


def _evidence(checked: Checked) -> Lines:
    yield from (_fact("with", definition.text) for definition in checked.own)
    yield from (_fact(label, fact) for label, fact in checked.facts)
    if checked.note:
        yield _fact("note", checked.note)


def _unchecked(file: ClaimFileResult) -> Lines:
    for entry in file.file.unchecked:
        yield Text("  " + _wrapped(": ".join(filter(None, [entry.location, entry.statement])), 2))
        yield Text("    " + _wrapped(entry.reason, 4), "dim")


def _agreements(agreements: Sequence[Agreement]) -> Lines:
    for agreement in sorted(agreements, key=bool):
        check = agreement.check
        line = _status("agrees" if agreement else "differs", f"{agreement.digits:4.1f}  {check.what}")
        yield line.append(f"  [{check.id}]", "dim")
        if agreement.error:
            yield _fact("error", agreement.error)
        elif not agreement:
            yield _fact("input", agreement.worst_input)
            yield _fact("computed", agreement.computed)
            yield _fact("reference", f"{agreement.reference}, by {check.route}")


def _section(title: str, lines: Iterable[Text]) -> Lines:
    if body := list(lines):
        yield from _title(title)
        yield from body
        if body[-1].plain:
            yield Text()


def _title(title: str) -> Lines:
    yield Text(title, "bold underline")
    yield Text()


def _status(status: str, text: str, style: str = "") -> Text:
    return Text.assemble((status, f"bold {_style(status)}"), " " * (STATUS_WIDTH - len(status)), (text, style))


def _style(status: str) -> str:
    return STYLES.get(status, "red")


def _fact(label: str, text: str, style: str = "") -> Text:
    """A message that points at a place in a formula has several lines, which must stay aligned."""
    prose = label in PROSE_LABELS and "\n" not in text
    body = _wrapped(text, LABEL_WIDTH) if prose else text.replace("\n", "\n" + " " * LABEL_WIDTH)
    return Text.assemble((f"  {label} ".ljust(LABEL_WIDTH), "dim"), (body, style))


def _wrapped(text: str, indent: int) -> str:
    width = max(MIN_WIDTH, min(shutil.get_terminal_size((MAX_WIDTH, 0)).columns, MAX_WIDTH)) - indent - 2
    return f"\n{' ' * indent}".join(textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False))
