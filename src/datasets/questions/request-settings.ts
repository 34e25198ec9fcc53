/** A run has one sampling for all its questions, so what logged requests set for themselves is only pointed out. */
import { groupBy } from "../../support/group-by.js";
import { asFlag, quote } from "../../support/suggest.js";
import type { Dataset } from "../dataset.js";

/** The column of each option, named as in OpenAI's chat completions. */
export const SETTING_COLUMNS = {
  temperature: "temperature",
  topP: "top_p",
  maxTokens: "max_tokens",
  reasoningEffort: "reasoning_effort",
} as const;

/** Names each setting that most of the requests share, and that the run does not. */
export function settingWarnings(
  { name, questions }: Dataset,
  options: Partial<Record<keyof typeof SETTING_COLUMNS, unknown>>,
): string[] {
  return Object.entries(SETTING_COLUMNS).flatMap(([option, column]) => {
    const groups = groupBy(questions, ({ columns, request }) => (request && columns[column]) ?? "");
    const [value] = [...groups].find(([, some]) => 2 * some.length > questions.length) ?? [];
    if (!value || options[option as keyof typeof options] !== undefined) return [];
    return `${name}: Most requests set ${column} to ${quote(value)}, and this run does not. Add it as ${asFlag(option)}.`;
  });
}
