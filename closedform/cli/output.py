"""How commands print: JSON, and the end of a command that takes `--verify`."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from closedform.cli.exits import Exit
from closedform.report.strict import strict

OF_STATUS = {"agrees": Exit.DONE, "disagrees": Exit.FAILED, "undecided": Exit.UNDECIDED}


def as_json(data: Any) -> str:
    return json.dumps(strict(data), indent=2)


def finish(
    arguments: argparse.Namespace, text: Callable[[], list[str]], data: Callable[[], dict[str, Any]], *results: Any
) -> Exit:
    """Print the result, and with --verify what mpmath makes of it."""
    if not arguments.json:
        print("\n".join(text()), flush=True)
    found = None
    if arguments.verify:
        from closedform.papers.recomputation import recompute

        found = recompute(*results)
    if arguments.json:
        check = {} if found is None else {"verification": {"status": found.status, **asdict(found)}}
        print(as_json(data() | check))
    elif found is not None:
        print(f"\n{found}")
    return Exit.DONE if found is None else OF_STATUS[found.status]
