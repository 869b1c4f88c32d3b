// Counts what Cloudflare bills. One workerd runs every object in one isolate, so patched prototypes see them all.

let cursors: { rowsRead: number; rowsWritten: number }[] = [];
let counts = { objectCalls: 0, alarms: 0, keysWritten: 0 };
const patched = new WeakSet<object>();

export function meterNamespace(namespace: object): void {
  watch(namespace, ["getByName"], () => counts.objectCalls++);
}

export function meterStorage(storage: DurableObjectStorage): void {
  watch<(typeof cursors)[number]>(storage.sql, ["exec"], (cursor) => cursors.push(cursor));
  watch(storage.kv, ["put", "delete"], () => counts.keysWritten++);
  watch(storage, ["setAlarm"], () => counts.alarms++);
}

/** Since the last reading. An alarm is a row when it is set, and a request when it rings. */
export function readMeter(): { objectRequests: number; rowsRead: number; rowsWritten: number } {
  const { objectCalls, alarms, keysWritten } = counts;
  const reading = {
    objectRequests: objectCalls + alarms,
    rowsRead: cursors.reduce((sum, { rowsRead }) => sum + rowsRead, 0),
    rowsWritten: cursors.reduce((sum, { rowsWritten }) => sum + rowsWritten, alarms + keysWritten),
  };
  cursors = [];
  counts = { objectCalls: 0, alarms: 0, keysWritten: 0 };
  return reading;
}

function watch<Result>(instance: object, methods: string[], seen: (result: Result) => unknown): void {
  const prototype = Object.getPrototypeOf(instance);
  if (patched.has(prototype)) return;
  patched.add(prototype);
  for (const method of methods) {
    const original = prototype[method];
    prototype[method] = function (this: object, ...args: unknown[]): Result {
      const result = original.apply(this, args);
      seen(result);
      return result;
    };
  }
}
