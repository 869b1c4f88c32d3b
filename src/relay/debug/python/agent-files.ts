import binding from "./agent/binding.py";
import bytecode from "./agent/bytecode.py";
import currentTest from "./agent/current_test.py";
import expression from "./agent/expression.py";
import guard from "./agent/guard.py";
import journal from "./agent/journal.py";
import monitoring from "./agent/monitoring.py";
import ownCode from "./agent/own_code.py";
import plan from "./agent/plan.py";
import probes from "./agent/probes.py";
import quiet from "./agent/quiet.py";
import scopes from "./agent/scopes.py";
import settrace from "./agent/settrace.py";
import sitecustomize from "./agent/sitecustomize.py";
import start from "./agent/start.py";
import tally from "./agent/tally.py";
import tests from "./agent/tests.py";
import throws from "./agent/throws.py";
import uncaught from "./agent/uncaught.py";
import { readerFiles } from "./reader-files.ts";

/** What Python finds on its path. All but the entry is in a package, out of the way of the project's names. */
export const AGENT_FILES: Record<string, string> = {
  "sitecustomize.py": sitecustomize,
  "_dejabug/__init__.py": "",
  "_dejabug/binding.py": binding,
  "_dejabug/bytecode.py": bytecode,
  "_dejabug/current_test.py": currentTest,
  "_dejabug/expression.py": expression,
  "_dejabug/guard.py": guard,
  "_dejabug/journal.py": journal,
  "_dejabug/monitoring.py": monitoring,
  "_dejabug/own_code.py": ownCode,
  "_dejabug/plan.py": plan,
  "_dejabug/probes.py": probes,
  "_dejabug/quiet.py": quiet,
  "_dejabug/scopes.py": scopes,
  "_dejabug/settrace.py": settrace,
  "_dejabug/start.py": start,
  "_dejabug/tally.py": tally,
  "_dejabug/tests.py": tests,
  "_dejabug/throws.py": throws,
  "_dejabug/uncaught.py": uncaught,
  ...readerFiles("_dejabug"),
};
