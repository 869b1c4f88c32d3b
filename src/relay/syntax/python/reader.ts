import * as z from "zod";
import { Parsed, type SyntaxReader } from "../reader.ts";
import { machinePython, runPython } from "./interpreter.ts";
import outlineScript from "./outline.py";
import { correctImport, resolveImport, specifierOf } from "./resolve.ts";

export const python: SyntaxReader = {
  async parse(files, { root }) {
    const interpreter = await machinePython(root);
    const input = JSON.stringify(files.map(({ text, line = null, names = [] }) => ({ text, line, names })));
    return (interpreter && (await runPython(interpreter.executable, outlineScript, z.array(Parsed), input))) ?? [];
  },
  resolve: resolveImport,
  correct: correctImport,
  specifierOf,
};
