"""How much of a value is taken. The relay writes the numbers beside this file."""

import os

# Read as Python, since `json` is slow to import.
with open(os.path.join(os.path.dirname(__file__), "limits.json"), "rb") as _file:
    CAPTURE: "dict[str, int]" = eval(_file.read(), {"__builtins__": {}})
