import { fateTable } from "../report/explain/fates.js";
import { explanationPage, MAPPED_TOKENS } from "../report/explain/page.js";
import { SIGNAL_DEFAULTS } from "../runtime/measures.js";
import type { Result } from "../runtime/result.js";
import { execute } from "../session/execute.js";
import { type Plan, taskOf } from "../session/plan.js";
import { partsOf } from "../strategies/spec.js";
import { printable } from "../support/printable.js";
import { columns, shorten } from "./format.js";

const ANSWER_WIDTH = 30;

/** Runs a plan, and gives each candidate's fate as a table. With `withPage` it also reads every layer for a page. */
export async function explain(
  planned: Plan,
  withPage: boolean,
): Promise<{ result: Result; table: string; page: string | undefined }> {
  const { settings, tokens: prefix } = partsOf(planned.strategy)[0].needs.signal ?? {};
  const { g = SIGNAL_DEFAULTS.g, rho = SIGNAL_DEFAULTS.rho } = settings ?? {};
  const lens = { g, rho, everyLayerUntil: Math.max(MAPPED_TOKENS, prefix ?? 0) };
  const result = await execute(withPage ? { ...planned, session: { ...planned.session, trace: lens } } : planned);
  const { question, key } = taskOf(planned, false);
  const { header, rows } = fateTable(result, key);
  return {
    result,
    table: columns([header, ...rows.map((row) => row.map((cell) => shorten(printable(cell), ANSWER_WIDTH)))]),
    page: withPage ? explanationPage({ question, result, key, lens, prefix }).markup : undefined,
  };
}
