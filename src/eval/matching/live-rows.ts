/** The strategies of run folders, and what those that ran live gave. `tune` cannot replay those. */

import { join } from "node:path";
import { recordsOf } from "../../storage/journal.js";
import { isFailure } from "../execute/failures.js";
import { type Cell, evaluation, type Measurement, measurement, type Scored } from "../store/records.js";
import { EVALUATIONS, MEASUREMENTS } from "../store/run-folder.js";

/** A question may have been reworded since an earlier command, whose answers to it then say nothing. */
type Asked = Pick<Measurement, "id" | "question">;

export class LiveRows {
  /** By model: every strategy that any command asked for. */
  readonly strategies = new Map<string, Set<string>>();
  private readonly outcomes = new Map<string, Scored>();

  static async read(folders: readonly string[]): Promise<LiveRows> {
    const rows = new LiveRows();
    for (const folder of folders) {
      const cells = new Map<string, Cell>();
      for await (const { record } of recordsOf(join(folder, EVALUATIONS), evaluation))
        for (const cell of record.cells) cells.set(cell.key, cell);
      for await (const { record } of recordsOf(join(folder, MEASUREMENTS), measurement)) {
        const cell = cells.get(record.key);
        for (const [index, outcome] of record.outcomes.entries()) {
          const listed = cell?.strategies[index];
          if (cell && listed && !listed.corrected && !isFailure(outcome))
            rows.add(cell, listed.strategy.toLowerCase(), record, outcome);
        }
      }
    }
    return rows;
  }

  of(place: { model: string; dataset: string }, strategy: string, { id, question }: Asked): Scored | undefined {
    return this.outcomes.get(JSON.stringify([place.model, place.dataset, strategy, id, question]));
  }

  private add({ model, dataset }: Cell, strategy: string, { id, question }: Asked, outcome: Scored): void {
    // A stage runs with no policy of its own, so one that followed a policy does not show what it would do.
    if (outcome.confidenceKind === "calibrated") return;
    this.strategies.set(model, (this.strategies.get(model) ?? new Set()).add(strategy));
    if (outcome.replayed || !outcome.shown) return;
    const shown = { ...outcome.shown, tally: [], rounds: undefined };
    this.outcomes.set(JSON.stringify([model, dataset, strategy, id, question]), { ...outcome, shown });
  }
}
