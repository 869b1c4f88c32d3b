/** ./script/main.ts, as scripts/build/page-script.mjs bundles it. */
declare module "dejabug:page-script" {
  const text: string;
  export default text;
}
