import { fateTable } from "../report/explain/fates.js";
import { explanationPage, MAPPED_TOKENS } from "../report/explain/page.js";
import { SIGNAL_DEFAULTS } from "../runtime/measures.js";
import type { Task } from "../runtime/prompt.js";
import type { Result } from "../runtime/result.js";
import type { Plan } from "../session/plan.js";
import { execute } from "../session/solve.js";
import { printable } from "../support/printable.js";
import { columns, shorten } from "./format.js";

const ANSWER_WIDTH = 30;

/** Runs a plan, and gives each candidate's fate as a table. With `withPage` it also reads every layer for a page. */
export async function explain(
  planned: Plan,
  withPage: boolean,
): Promise<{ result: Result; table: string; page: string | undefined }> {
  const options = planned.strategy.options as { g?: number; rho?: number; prefix?: number };
  const { g = SIGNAL_DEFAULTS.g, rho = SIGNAL_DEFAULTS.rho, prefix } = options;
  const lens = { g, rho, everyLayerUntil: Math.max(MAPPED_TOKENS, prefix ?? 0) };
  let task: Task | undefined;
  const result = await execute(planned, (settings) => {
    task = settings.task;
    return withPage ? { ...settings, trace: lens } : settings;
  });
  const { question, key } = task as Task;
  const { header, rows } = fateTable(result, key);
  return {
    result,
    table: columns([header, ...rows.map((row) => row.map((cell) => shorten(printable(cell), ANSWER_WIDTH)))]),
    page: withPage ? explanationPage({ question, result, key, lens, prefix }).markup : undefined,
  };
}
