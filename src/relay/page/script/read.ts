const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const functionToString = Function.prototype.toString;
const MAX_PROTOTYPES = 20;

/** A property's value, inherited or not. The browser's own getters are run, and never the page's. */
export function read(object: object, key: PropertyKey): unknown {
  let holder: object | null = object;
  for (let depth = 0; holder && depth < MAX_PROTOTYPES; depth++, holder = getPrototypeOf(holder)) {
    const property = getOwnPropertyDescriptor(holder, key);
    if (property) return property.get && isNative(property.get) ? property.get.call(object) : property.value;
  }
  return undefined;
}

export function readText(object: object, key: PropertyKey): string {
  const value = read(object, key);
  return typeof value === "string" ? value : "";
}

function isNative(getter: () => unknown): boolean {
  return /\{\s*\[native code\]\s*\}$/.test(functionToString.call(getter)) && !getter.name.startsWith("bound ");
}
