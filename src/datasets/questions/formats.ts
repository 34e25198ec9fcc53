/** Picks each question's answer format. Nothing here sees a gold answer. */

import type { AnswerFormat, AnswerType } from "../../answers/answer-type.js";
import { guessAnswerFormat } from "../../answers/guess.js";
import { listedOptions } from "../../answers/listed-options.js";
import { formatOf } from "../../session/plan.js";
import { groupBy } from "../../support/group-by.js";
import type { ChatRequestPart } from "../dataset.js";
import type { DatasetOptions } from "../options.js";
import { type Option, optionsByLetter } from "./option-list.js";

interface Posed {
  question: string;
  /** What its conversation's system messages say. */
  system?: string | undefined;
  options?: readonly Option[] | undefined;
  request?: ChatRequestPart | undefined;
}

/** Ties go by name, so that moving rows changes nothing. */
export function commonest(types: readonly AnswerType[]): AnswerType | undefined {
  return [...groupBy(types.toSorted(), String).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

/** As `serve` finds it: from the request alone, whatever the other rows hold. */
function requestFormat({ question, system }: Posed, request: ChatRequestPart, settings: DatasetOptions): AnswerFormat {
  if (request.reply.responseFormat) return { type: "json" };
  const named = (request.answerType ?? request.choices) ? request : settings;
  return formatOf(question, named, [settings.system, system].filter(Boolean).join("\n\n") || undefined);
}

/**
 * Gives each question the format that was asked for, else the benchmark's, else a guess. Among requests, a plain
 * question that would get no instruction from `serve` becomes a request too.
 */
export function withFormats<T extends Posed>(
  all: readonly T[],
  settings: DatasetOptions,
  benchmark: AnswerFormat | undefined,
): (T & { format: AnswerFormat })[] {
  const { answerType, choices, asRequests } = settings;
  const stated = choices ? "choice" : (answerType ?? benchmark?.type);
  if (asRequests) {
    return all.flatMap((posed) => {
      const isNamed = stated === undefined ? posed.options !== undefined : stated !== "free";
      const request = posed.request ?? (isNamed ? undefined : { reply: {} });
      if (request) return { ...posed, request, format: requestFormat(posed, request, settings) };
      return withFormats([posed], { answerType, choices }, benchmark);
    });
  }
  if (stated === "choice") return all.map((posed) => ({ ...posed, format: choiceFormat(posed, choices) }));
  if (stated !== undefined) return all.map((posed) => ({ ...posed, format: { type: stated } }));

  const guessed = all.map((posed) => ({
    ...posed,
    format: posed.options ? choiceFormat(posed) : { ...guessAnswerFormat(posed.question, posed.system), guessed: true },
  }));
  // A free reply almost never equals a gold answer, so a question that gives no hint follows its neighbours.
  const hinted = guessed.map(({ format }) => format.type).filter((type) => type !== "free");
  const majority: AnswerType = commonest(hinted) ?? "text";
  const following = (posed: Posed): AnswerFormat => ({
    ...(majority === "choice" ? choiceFormat(posed) : { type: majority }),
    guessed: true,
  });
  return guessed.map((posed) => (posed.format.type === "free" ? { ...posed, format: following(posed) } : posed));
}

function choiceFormat({ question, options }: Posed, choices?: readonly string[]): AnswerFormat {
  const listed = options ? optionsByLetter(options) : listedOptions(question);
  if (!listed) return choices ? { type: "choice", choices } : { type: "choice" };
  const letters = Object.keys(listed);
  if (choices && !choices.some((choice) => letters.includes(choice))) return { type: "choice", choices };
  return { type: "choice", choices: choices ?? letters, options: listed };
}
