/** A certificate holds for questions that are asked as its own were, so a cascade brings those options with it. */

import { isDeepStrictEqual } from "node:util";
import type { AnswerFormat } from "../answers/answer-type.js";
import type { Cascade } from "../strategies/cascade/stages.js";
import type { ChosenStrategy } from "../strategies/spec.js";
import { defined, omit } from "../support/pick.js";
import { taskNameOf } from "./policy-fit.js";
import type { Session } from "./session.js";

type Typing = "answerType" | "choices" | "schema" | "extract";

/** The options, and where they say nothing those under which the cascade was tuned. */
export function withTunedSettings<Options extends Partial<Record<Typing, unknown>>>(
  options: Options,
  settings: Cascade["settings"],
): Options {
  if (!settings) return options;
  // A caller who says what the answer is replaces all that the policy says of it.
  const isTyped = options.answerType ?? options.choices ?? options.schema ?? options.extract;
  return { ...(isTyped ? omit(settings, ["answerType", "choices"]) : settings), ...defined(options) };
}

export function underCascade(session: Session): Session {
  const { strategy, policy } = session;
  return strategy && !strategy.stages ? session : withTunedSettings(session, policy?.cascade?.settings);
}

/** A run that left these out had the model's own, so giving one changes it too. */
const HAD_DEFAULTS = ["system", "thinking", "reasoningEffort", "examples", "temperature", "topP", "topK", "minP"];

export function changedSettingWarnings({ settings, stages, reviewBelow }: Cascade, session: Session): string[] {
  if (!settings || (stages.length === 1 && reviewBelow === undefined)) return [];
  const isChanged = (name: string): boolean => !isDeepStrictEqual(settings[name], session[name as keyof Session]);
  // Another kind of answer is out of its scope, and the same kind may be named in several ways.
  const names = new Set([...Object.keys(settings), ...HAD_DEFAULTS]);
  const changed = [...names].filter((name) => name !== "answerType" && isChanged(name));
  return changed.length > 0
    ? [`The policy was tuned with another ${changed.join(" and ")}, so its certificate may not hold.`]
    : [];
}

/** Its questions of this kind were given our instruction, so a client's are too. */
export function wasTunedInstructed({ stages, policy }: ChosenStrategy, format: AnswerFormat): boolean {
  const { settings, tasks = [] } = (stages && policy?.cascade) ?? {};
  return !settings?.asIs && tasks.includes(taskNameOf(format, {}));
}
