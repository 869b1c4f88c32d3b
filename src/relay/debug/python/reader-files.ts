import { CAPTURE } from "../../../core/debug/value.ts";
import limits from "./agent/limits.py";
import scalars from "./agent/scalars.py";
import shapes from "./agent/shapes.py";
import staticAccess from "./agent/static.py";
import values from "./agent/values.py";

/** The part of the agent that reads values. The debugger has it too, so a value looks the same at a pause. */
export function readerFiles(folder: string): Record<string, string> {
  return {
    [`${folder}/limits.json`]: JSON.stringify(CAPTURE),
    [`${folder}/limits.py`]: limits,
    [`${folder}/scalars.py`]: scalars,
    [`${folder}/shapes.py`]: shapes,
    [`${folder}/static.py`]: staticAccess,
    [`${folder}/values.py`]: values,
  };
}
