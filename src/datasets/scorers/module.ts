import { basename } from "node:path";
import { inspect } from "node:util";
import { InputError, messageOf, ThinkfoldError } from "../../support/errors.js";
import { importFunction } from "../../support/import-default.js";
import { quote } from "../../support/suggest.js";
import type { Scorer } from "../dataset.js";
import { goldsOf } from "../golds/gold.js";

/** What the default export of a scorer module is called with. */
export interface ScorerInput {
  question: string;
  /** The answer that was extracted from the reply. */
  answer: string;
  /** The whole reply. */
  text: string;
  /** With several gold answers it is called for each, and the best score counts. */
  gold: string;
  /** All of them. */
  golds: string[];
  /** The question's row, by column name. */
  columns: Readonly<Record<string, string>>;
}

export async function moduleScorer(path: string): Promise<Scorer> {
  const example = "({ answer, gold }) => answer === gold";
  const { hash, exported } = await importFunction<(input: ScorerInput) => unknown>(path, "scorer", example);
  const scoreOf = async (input: ScorerInput, id: string): Promise<number> => {
    let value: unknown;
    try {
      value = await exported(input);
    } catch (cause) {
      const orWhole = input.golds.length > 1 ? ", or add --gold-lists whole if it expects the list as its gold" : "";
      const message = `The scorer ${path} threw on ${quote(id)}: ${messageOf(cause)}. Fix the scorer${orWhole}.`;
      throw new ThinkfoldError("scorer-failed", message, { cause });
    }
    if (typeof value === "boolean" || (typeof value === "number" && value >= 0 && value <= 1)) return Number(value);
    const shown = inspect(value, { depth: 0, maxStringLength: 60, maxArrayLength: 5 });
    const fix = "Return true, false or a number from 0 to 1.";
    throw new InputError("bad-option", `The scorer ${path} returned ${shown} for ${quote(id)}. ${fix}`);
  };
  return {
    id: `module:${basename(path)}#${hash}`,
    costly: true,
    readsText: true,
    async score({ answer, text }, asked) {
      const { id, question, columns } = asked;
      const golds = goldsOf(asked);
      let best = 0;
      for (const gold of golds) {
        const input = { question, answer, text, gold, golds: [...golds], columns: { ...columns } };
        best = Math.max(best, await scoreOf(input, id));
        if (best === 1) break;
      }
      return best;
    },
  };
}
