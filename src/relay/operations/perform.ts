import { Failure, getErrorMessage, type Result } from "../../core/failure.ts";
import { type Ask, MAX_MESSAGE_BYTES } from "../../core/protocol/messages.ts";
import { isOperation, type OperationName, SCHEMAS } from "../../core/protocol/operations.ts";
import type { Checkout } from "../checkout.ts";
import { bisect } from "./bisect.ts";
import { autoCapture, measurePage, viewPage } from "./browser.ts";
import { awaitCapture, captureStatus, readCapture, runCapture } from "./capture.ts";
import { checkFixes, gatherEvidence, reportTreeState } from "./evidence.ts";
import { fileDrift, instrument, listInstruments, readFile, removeInstruments } from "./files.ts";
import type { Operation } from "./operation.ts";
import { findFix, tryFixes, verify } from "./proof.ts";
import { probe, readTrace, trace } from "./runs.ts";
import { describeRelay, describeSetup, installIntegration } from "./setup.ts";
import {
  evaluate,
  moveTarget,
  readVariables,
  removeBreakpoint,
  setBreakpoint,
  setExceptions,
  startTarget,
  stopTarget,
} from "./targets.ts";

const ENVELOPE_CHARS = 1_000;

const HANDLERS: { [Name in OperationName]: Operation<Name> } = {
  read_file: readFile,
  gather_evidence: gatherEvidence,
  tree_state: reportTreeState,
  check_fixes: checkFixes,
  view_page: viewPage,
  auto_capture: autoCapture,
  measure_page: measurePage,
  file_drift: fileDrift,
  list_instruments: listInstruments,
  instrument,
  remove_instruments: removeInstruments,
  verify,
  try_fixes: tryFixes,
  find_fix: findFix,
  bisect,
  probe,
  trace,
  read_trace: readTrace,
  start_target: startTarget,
  stop_target: stopTarget,
  move_target: moveTarget,
  set_breakpoint: setBreakpoint,
  remove_breakpoint: removeBreakpoint,
  set_exceptions: setExceptions,
  read_variables: readVariables,
  evaluate,
  capture_status: captureStatus,
  read_capture: readCapture,
  await_capture: awaitCapture,
  run_capture: runCapture,
  describe_setup: describeSetup,
  install_integration: installIntegration,
  describe_relay: describeRelay,
};

/** Does what the gateway asks, if the grants allow it. The gateway is not trusted, so its input is validated here. */
export async function perform(checkout: Checkout, { operation, input }: Ask): Promise<Result<unknown>> {
  const { report, say, history } = checkout;
  try {
    if (!isOperation(operation)) {
      const message = `This relay does not know the operation ${operation}. Update Dejabug on its machine.`;
      throw new Failure("unsupported", message);
    }
    const { output, did } = await validateAndRun(checkout, operation, input);
    // The gateway would close the socket on a longer message.
    if (JSON.stringify(output).length > MAX_MESSAGE_BYTES - ENVELOPE_CHARS) {
      throw new Failure("too_large", `The relay's answer to ${operation} is more than 1 MB, the most that it sends.`);
    }
    // Reading the history is not itself added to the history.
    (operation === "describe_relay" ? say : report)(did);
    return { ok: true, value: output };
  } catch (error) {
    say(`declined ${operation}: ${getErrorMessage(error)}`);
    const fault = "The relay met a fault of its own. Its terminal says more.";
    const { code, message } = error instanceof Failure ? error : new Failure("internal", fault);
    history.add(`declined ${operation}: ${message}`);
    return { ok: false, error: { code, message } };
  }
}

function validateAndRun<Name extends OperationName>(
  checkout: Checkout,
  name: Name,
  sent: unknown,
): ReturnType<Operation<Name>> {
  const input = SCHEMAS[name].input.safeParse(sent);
  if (!input.success) throw new Failure("invalid_argument", `The relay could not make sense of this ${name} request.`);
  return HANDLERS[name](checkout, input.data);
}
