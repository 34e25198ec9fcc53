/** A row's agreement with the reference of `--match`. */

import { type Estimate, intervalOf } from "../../stats/bootstrap.js";
import type { Row, Summary } from "./summary.js";

export function agreementFields(
  agreement: Estimate | undefined,
  gold?: Estimate,
  questions = 0,
): Pick<Row, "agreement" | "goldAccuracy"> {
  return {
    agreement: agreement ? intervalOf(agreement) : null,
    ...(gold && { goldAccuracy: { ...intervalOf(gold), questions } }),
  };
}

/** For `--json` and `evaluate()`, where `accuracy` is never anything but the share that matches a gold answer. */
export function withTrueAccuracy(summary: Summary): Summary {
  if (summary.match?.measure !== "agreement") return summary;
  const mended = (row: Row): Row => {
    const { value = null, low = null, high = null } = row.goldAccuracy ?? {};
    return { ...row, accuracy: value, low, high };
  };
  const overallVerdicts = summary.overallVerdicts?.map((one) => ({ ...one, ranking: one.ranking.map(mended) }));
  return { ...summary, rows: summary.rows.map(mended), means: summary.means.map(mended), overallVerdicts };
}
