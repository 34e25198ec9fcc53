/** The warning that a round came to nothing. */
import { groupBy } from "../../support/group-by.js";

const KEPT = /^([\w-]+) kept the earlier answer: (.*)\.$/s;

export const keptWarning = (methods: string, reason: string): string =>
  `${methods} kept the earlier answer: ${reason}.`;

/** The same warnings, with one line for all the methods that kept an answer for one reason. */
export function mergeKeptWarnings(warnings: readonly string[]): string[] {
  const kept = warnings.flatMap((warning) => {
    const [, method, reason] = KEPT.exec(warning) ?? [];
    return method && reason ? [{ method, reason }] : [];
  });
  const merged = [...groupBy(kept, ({ reason }) => reason)].map(([reason, group]) =>
    keptWarning(group.map(({ method }) => method).join(", "), reason),
  );
  return [...warnings.filter((warning) => !KEPT.test(warning)), ...merged];
}
