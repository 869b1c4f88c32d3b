/** Why the hook has nothing to say. Only `--verbose` shows it. */
export class Silence extends Error {}
