import { basename } from "node:path";
import { inspect } from "node:util";
import { InputError, messageOf, ThinkfoldError } from "../../core/errors.js";
import { importFunction } from "../../core/import-default.js";
import { quote } from "../../core/suggest.js";
import type { Scorer } from "../dataset.js";

/** What the default export of a scorer module is called with. */
export interface ScorerInput {
  question: string;
  /** The answer that was extracted from the reply. */
  answer: string;
  /** The whole reply. */
  text: string;
  gold: string;
  /** The question's row, by column name. */
  columns: Readonly<Record<string, string>>;
}

export async function moduleScorer(path: string): Promise<Scorer> {
  const example = "({ answer, gold }) => answer === gold";
  const { hash, exported } = await importFunction<(input: ScorerInput) => unknown>(path, "scorer", example);
  return {
    id: `module:${basename(path)}#${hash}`,
    costly: true,
    readsText: true,
    async score({ answer, text }, { id, question, answer: gold, columns }) {
      const input: ScorerInput = { question, answer, text, gold, columns: { ...columns } };
      let value: unknown;
      try {
        value = await exported(input);
      } catch (cause) {
        const message = `The scorer ${path} threw on ${quote(id)}: ${messageOf(cause)}. Fix the scorer.`;
        throw new ThinkfoldError("scorer-failed", message, { cause });
      }
      if (typeof value === "boolean" || (typeof value === "number" && value >= 0 && value <= 1)) return Number(value);
      const shown = inspect(value, { depth: 0, maxStringLength: 60, maxArrayLength: 5 });
      const fix = "Return true, false or a number from 0 to 1.";
      throw new InputError("bad-option", `The scorer ${path} returned ${shown} for ${quote(id)}. ${fix}`);
    },
  };
}
