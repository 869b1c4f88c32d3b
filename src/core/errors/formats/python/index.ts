import { type Format, withDefaults } from "../format.ts";
import { djangoChecks } from "./django.ts";
import { exceptionGroup } from "./exception-group.ts";
import { pip, poetry, uv } from "./installers.ts";
import { ipython } from "./ipython.ts";
import { lintLine, ruffFull, ruffGrouped } from "./linters.ts";
import { pytest, pytestConftest } from "./pytest.ts";
import { pytestSummary } from "./pytest-summary.ts";
import { pytestUntitled } from "./pytest-untitled.ts";
import { rich } from "./rich.ts";
import { pythonTraceback } from "./traceback.ts";
import { tracker } from "./tracker.ts";
import { mypy, pyright } from "./type-checkers.ts";
import { unittest, unittestUntitled } from "./unittest.ts";
import { pythonWarning } from "./warning.ts";
import { PYTHON_WORDING } from "./wording.ts";

export const PYTHON_FORMATS: readonly Format[] = withDefaults({ language: "python", wording: PYTHON_WORDING }, [
  djangoChecks,
  exceptionGroup,
  ipython,
  lintLine,
  mypy,
  pip,
  poetry,
  pyright,
  pytest,
  pytestConftest,
  pytestSummary,
  pytestUntitled,
  // These two open on a frame, as any traceback does, and know theirs by the lines around it.
  tracker,
  unittestUntitled,
  pythonTraceback,
  pythonWarning,
  rich,
  ruffFull,
  ruffGrouped,
  unittest,
  uv,
]);
