/** In CI the next pass is of another checkout, so there is nothing to learn from. */
export function isCi(): boolean {
  return !/^(?:|0|false)$/i.test(process.env.CI ?? "");
}
