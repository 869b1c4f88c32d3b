"""What the relay asks of this run."""

import os

FOLDER = os.path.dirname(os.path.dirname(__file__))

# JSON without true, false or null is also Python, and `json` is slow to import.
with open(os.path.join(FOLDER, "plan.json"), "rb") as _file:
    _plan = eval(_file.read(), {"__builtins__": {}})

ROOT: str = _plan["root"]
PROBES: "list[dict]" = _plan["probes"]
CAPS: "dict[str, int]" = _plan["caps"]
TALLY_BYTES: int = _plan["tallyBytes"]
