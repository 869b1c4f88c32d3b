"""Says of each text on standard input why it does not compile, or null. Nothing in them is run."""

import json
import sys
import warnings
from typing import Optional


def complaint(text: str) -> Optional[str]:
    try:
        compile(text, "<file>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        return getattr(error, "msg", None) or str(error)
    return None


warnings.simplefilter("ignore")
print(json.dumps([complaint(text) for text in json.loads(sys.stdin.buffer.read())]))
