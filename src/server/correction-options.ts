/** What corrections may call on here. The operator chooses it all, and a request can name none of it. */

import type { TaskKind } from "../runtime/prompt.js";
import type { ToolName } from "../runtime/tools.js";
import { toolsWanted } from "../session/correction-tools.js";
import type { Plan } from "../session/plan.js";
import type { Situation } from "../strategies/definition.js";
import { type ChosenStrategy, partsOf } from "../strategies/spec.js";
import type { InputError } from "../support/errors.js";
import { needsFlag } from "./api-error.js";
import type { OpenSettings } from "./settings.js";

type Permissions = Pick<OpenSettings, "allowCode" | "session" | "verifiers">;

const KINDS: readonly TaskKind[] = ["maths", "choice", "text", "code"];

const runsCode = (tool: ToolName): boolean => tool !== "search";

function noCode({ spec }: ChosenStrategy): InputError {
  const problem = `${spec} would run model-written code, and this server runs none. Use rci or reflexion:verdict=self.`;
  return needsFlag("strategy", problem, "To allow it, start the server with --allow-code.", "unsupported");
}

/** The tools that a strategy calls, for each kind of question. */
function toolsByKind(strategy: ChosenStrategy, { verifiers }: Permissions): ToolName[][] {
  return KINDS.map((kind) => {
    const offers: Situation["offers"] = (what) =>
      what === "verifier" ? verifiers.size > 0 : what !== "tests" || kind === "code";
    const situation = { kind, calculable: kind === "maths", offers };
    return partsOf(strategy).flatMap(
      ({ definition, options }) => definition?.tools?.(options as never, situation) ?? [],
    );
  });
}

/** Refuses a strategy that would run code on every question. */
export function checkMayEverRun(strategy: ChosenStrategy, settings: Permissions): void {
  if (!settings.allowCode && toolsByKind(strategy, settings).every((tools) => tools.some(runsCode))) {
    throw noCode(strategy);
  }
}

/** Refuses a strategy that would run code on this question. */
export function checkMayRun(plan: Plan, { allowCode }: Permissions): void {
  if (!allowCode && toolsWanted(plan).some(runsCode)) throw noCode(plan.strategy);
}

/** Whether the server's own tools are enough for some kind of question. */
export function isEquippedFor(strategy: ChosenStrategy, settings: Permissions): boolean {
  const has = (tool: ToolName): boolean => Boolean(runsCode(tool) ? settings.allowCode : settings.session.search);
  return toolsByKind(strategy, settings).some((tools) => tools.every(has));
}
