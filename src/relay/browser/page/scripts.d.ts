/** Scripts that run in the browser, imported as text. */
declare module "*.page.js" {
  const source: string;
  export default source;
}
