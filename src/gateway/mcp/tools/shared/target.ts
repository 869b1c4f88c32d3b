import type { ProjectRef } from "../../../../core/projects/project.ts";
import type { Caller } from "../../../services/caller.ts";
import * as choice from "../../../services/choose-project.ts";

export type Hints = choice.ProjectHints;
export type Target = choice.ProjectChoice;
export const doubtAbout = choice.describeAmbiguity;
export const findTarget = (hints: Hints, caller: Caller): Promise<Target> => choice.chooseProject(caller, hints);
export const findTargetToLookUp = (hints: Hints, caller: Caller): Promise<Target> =>
  choice.chooseProject(caller, hints, { mayBeStale: true });
export const findCheckout = (hints: Hints, caller: Caller): Promise<choice.CheckoutChoice> =>
  choice.chooseCheckout(caller, hints);
export const findCheckoutToRun = (hints: Hints, caller: Caller): Promise<choice.CheckoutChoice> =>
  choice.chooseCheckoutToRun(caller, hints);
export const useProject = (target: Target, caller: Caller): Promise<ProjectRef> => choice.useProject(caller, target);
