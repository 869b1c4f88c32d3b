/** An object has one alarm. This lets several parts of it each ask to be woken. */
export class Alarm {
  readonly #storage: DurableObjectStorage;
  #dueAt = Number.POSITIVE_INFINITY;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  /** Setting an alarm is a billed write, so one that is due soon enough is left alone. */
  wakeBy(time: number): void {
    if (time >= this.#dueAt) return;
    this.#dueAt = time;
    void this.#storage.setAlarm(time);
  }

  /** Call first in `alarm()`. Every part that still has work must then ask again. */
  markFired(): void {
    this.#dueAt = Number.POSITIVE_INFINITY;
  }
}
