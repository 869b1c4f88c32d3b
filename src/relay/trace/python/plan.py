"""What the relay asks of this run."""

import json
import os

FOLDER = os.path.dirname(os.path.dirname(__file__))

with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as _file:
    _plan = json.load(_file)

ROOT: str = _plan["root"]
TESTS: "list[str]" = _plan["tests"]
RECORDS_PROCESS: bool = _plan["recordsProcess"]
BOUNDS: "dict[str, int]" = _plan["bounds"]
TEST_CODE: str = _plan["testCode"]
SITES_PER_LINE: int = _plan["sitesPerLine"]
