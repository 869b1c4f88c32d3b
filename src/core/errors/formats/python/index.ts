import type { Format } from "../format.ts";
import { exceptionGroup } from "./exception-group.ts";
import { pytest } from "./pytest.ts";
import { pythonTraceback } from "./traceback.ts";
import { unittest } from "./unittest.ts";

export const PYTHON_FORMATS: readonly Format[] = [exceptionGroup, pytest, pythonTraceback, unittest];
