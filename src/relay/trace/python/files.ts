import ownCode from "../../debug/python/agent/own_code.py";
import sitecustomize from "../../debug/python/agent/sitecustomize.py";
import tests from "../../debug/python/agent/tests.py";
import { readerFiles } from "../../debug/python/reader-files.ts";
import { BOUNDS, type Plan, TEST_CODE } from "../plan.ts";
import { SITES_PER_LINE } from "../site.ts";
import calls from "./calls.py";
import functions from "./functions.py";
import planReader from "./plan.py";
import recorder from "./recorder.py";
import snapshots from "./snapshots.py";
import start from "./start.py";
import units from "./units.py";

/** What Python finds on its path. The recorder starts as the probes' tracer does, and reads values as it does. */
export function listRecorderFiles(plan: Plan): Record<string, string> {
  return {
    "sitecustomize.py": sitecustomize,
    "plan.json": JSON.stringify({ ...plan, bounds: BOUNDS, testCode: TEST_CODE.source, sitesPerLine: SITES_PER_LINE }),
    "_dejabug/__init__.py": "",
    "_dejabug/calls.py": calls,
    "_dejabug/functions.py": functions,
    "_dejabug/own_code.py": ownCode,
    "_dejabug/plan.py": planReader,
    "_dejabug/recorder.py": recorder,
    "_dejabug/snapshots.py": snapshots,
    "_dejabug/start.py": start,
    "_dejabug/tests.py": tests,
    "_dejabug/units.py": units,
    ...readerFiles("_dejabug"),
  };
}
