"""What every command's `--json` goes through."""

import json
from typing import Any

from closedform.report.strict import strict


def as_json(data: Any) -> str:
    return json.dumps(strict(data), indent=2)
