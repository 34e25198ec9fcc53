/** A certificate holds for questions that are asked as its own were, so a cascade brings those options with it. */

import { isDeepStrictEqual } from "node:util";
import type { AnswerFormat } from "../answers/answer-type.js";
import type { Cascade } from "../strategies/cascade/stages.js";
import type { ChosenStrategy } from "../strategies/spec.js";
import { defined } from "../support/pick.js";
import { taskNameOf } from "./policy-fit.js";
import type { Session } from "./session.js";

/** The session with the options under which its cascade was tuned, where the caller set none. */
export function underCascade(session: Session): Session {
  const { strategy, policy } = session;
  const settings = strategy && !strategy.stages ? undefined : policy?.cascade?.settings;
  if (!settings) return session;
  // A caller who says what the answer is replaces all that the policy says of it.
  const isTyped = session.answerType ?? session.choices ?? session.schema ?? session.extract;
  return { ...settings, ...(isTyped && { answerType: undefined, choices: undefined }), ...defined(session) };
}

export function changedSettingWarnings({ settings = {} }: Cascade, session: Session): string[] {
  const isChanged = (name: string): boolean => !isDeepStrictEqual(settings[name], session[name as keyof Session]);
  // Another kind of answer is out of its scope, and the same kind may be named in several ways.
  const changed = Object.keys(settings).filter((name) => name !== "answerType" && isChanged(name));
  return changed.length > 0
    ? [`The policy was tuned with another ${changed.join(" and ")}, so its certificate may not hold.`]
    : [];
}

/** Its questions of this kind were given our instruction, so a client's are too. */
export function wasTunedInstructed({ stages, policy }: ChosenStrategy, format: AnswerFormat): boolean {
  const { settings, tasks = [] } = (stages && policy?.cascade) ?? {};
  return !settings?.asIs && tasks.includes(taskNameOf(format, {}));
}
