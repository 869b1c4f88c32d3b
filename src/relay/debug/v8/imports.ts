import { freeNamesIn } from "./names.ts";

/** What Vite, esbuild, Babel and tsc call an imported module. */
const MODULE = String.raw`(?:__vi\w*import_\d+__|import_\w+|_[A-Za-z]\w*|\w+_\d+)`;

/** A compiler turns an imported `name` into `module.name`. This gives an expression the plain name back. */
export function withImports(expression: string, generated: string): string {
  const imports = [...freeNamesIn(expression)].flatMap((name) => {
    const use = new RegExp(String.raw`(?<![.\w$])(${MODULE})\.${name.replaceAll("$", "\\$")}(?![\w$])`).exec(generated);
    return use ? [{ name, module: use[1] }] : [];
  });
  if (imports.length === 0) return expression;
  const values = imports.map(
    ({ name, module }) => `(() => { try { return ${name} } catch { return ${module}.${name} } })()`,
  );
  return `((${imports.map(({ name }) => name)}) => (${expression}\n))(${values})`;
}
