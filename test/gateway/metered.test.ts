import { expect, onTestFinished, test, vi } from "vitest";
import { runMetered } from "../../durable-objects/memory/diagnosis-runner.ts";
import type { Tenant } from "../../durable-objects/tenant.ts";
import { Failure } from "../../src/core/failure.ts";

/** A real gate cannot be made to fail between a hold and its end. */
function tenantWith(overrides = {}) {
  const gate = { hold: vi.fn(() => ({ ok: true })), settle: vi.fn(() => "warning"), release: vi.fn(), ...overrides };
  return { gate, tenant: { gate: async (call) => call(gate) } as Tenant };
}

const answering = (isFree: boolean) => async () => ({ value: "answer", isFree });
const failing = () => Promise.reject(new Error("the work failed"));

test("an answer settles its own hold", async () => {
  const { gate, tenant } = tenantWith();
  expect(await runMetered(tenant, answering(false))).toEqual({ value: "answer", warning: "warning" });
  expect([gate.settle.mock.calls, gate.release.mock.calls]).toEqual([gate.hold.mock.calls, []]);
});

test("free work and failed work release theirs", async () => {
  const { gate, tenant } = tenantWith();
  await runMetered(tenant, answering(true));
  await expect(runMetered(tenant, failing)).rejects.toThrow("the work failed");
  expect([gate.release.mock.calls, gate.settle.mock.calls]).toEqual([gate.hold.mock.calls, []]);
});

test("refused work never starts", async () => {
  const { tenant } = tenantWith({ hold: () => ({ ok: false, error: { code: "limit_reached", message: "" } }) });
  const work = vi.fn();
  await expect(runMetered(tenant, work)).rejects.toMatchObject({ code: "limit_reached" });
  expect(work).not.toHaveBeenCalled();
});

test.each([new Failure("unavailable", "busy"), new TypeError("a defect")])(
  "a gate that ends with %s is logged, and neither loses the answer nor masks the error",
  async (error) => {
    const logged = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const { tenant } = tenantWith({ settle: () => Promise.reject(error), release: () => Promise.reject(error) });

    expect(await runMetered(tenant, answering(false))).toEqual({ value: "answer", warning: undefined });
    await expect(runMetered(tenant, failing)).rejects.toThrow("the work failed");
    expect(logged).toHaveBeenCalledTimes(2);
  },
);
