/** The layouts in which solutions come: ours, which is also ProcessBench's, PRM800K's and Math-Shepherd's. */

import * as z from "zod/mini";
import { parseJson } from "../../support/json-value.js";
import { FileFault } from "../../tables/bad-file.js";
import { cleanText } from "../../tables/table.js";
import type { SolutionRecord } from "./solution.js";

/** The first of these columns that the row has filled, or undefined. */
export type TableValue = (...names: string[]) => string | undefined;

export type SolutionFields = Omit<SolutionRecord, "id" | "delimiter" | "format"> & { delimiter?: string | undefined };

export const QUESTION_COLUMNS = ["problem", "question", "prompt"];
export const GOLD_COLUMNS = ["answer", "gold"];
export const TEXT_COLUMNS = ["steps", "solution", "response", "completion"];

/** Running text keeps its own delimiter, so that a model reads it as it was written. */
function stepsIn(cell: TableValue): Pick<SolutionFields, "steps" | "delimiter"> {
  const listed = cell("steps");
  if (listed === undefined) {
    const text = cell(...TEXT_COLUMNS) ?? "";
    const paragraphs = cleanText(text).split(/\n\s*\n/);
    if (paragraphs.length > 1) return { steps: paragraphs };
    return { steps: cleanText(text).split("\n"), delimiter: "\n" };
  }
  const steps = z.array(z.string()).safeParse(parseJson(listed));
  if (steps.success) return { steps: steps.data };
  throw new FileFault(
    '"steps" must be a list of strings, such as ["First…", "Then…"]. Put running text in "solution".',
  );
}

function truthOf(text: string | undefined): boolean | undefined {
  if (text === undefined) return undefined;
  if (/^(true|false|1|0)$/i.test(text)) return /^[t1]/i.test(text);
  throw new FileFault("Whether the final answer is correct must be true or false.");
}

export function ownLayout(cell: TableValue): SolutionFields {
  const { steps, delimiter } = stepsIn(cell);
  const label = cell("label", "first_error")?.replace("−", "-");
  if (label !== undefined && !(/^(-1|\d+)(\.0)?$/.test(label) && Number(label) < steps.length)) {
    throw new FileFault(`"label" must be the first wrong step, from 0 to ${steps.length - 1}, or -1 for none.`);
  }
  return {
    question: cell(...QUESTION_COLUMNS) ?? "",
    steps,
    delimiter,
    gold: cell(...GOLD_COLUMNS),
    correct: truthOf(cell("final_answer_correct", "correct")),
    label: label === undefined ? undefined : Number(label),
  };
}

const rated = z.object({ text: z.string(), rating: z.nullish(z.number()) });
const prm800k = z.object({
  question: z.object({ problem: z.string(), ground_truth_answer: z.nullish(z.string()) }),
  label: z.object({
    steps: z.array(
      z.object({
        completions: z.nullish(z.array(rated)),
        human_completion: z.nullish(z.object({ text: z.string() })),
        chosen_completion: z.nullish(z.int()),
      }),
    ),
  }),
});

/** Follows the chosen steps. Where the labeller chose none, the model's first try is the step, and ends it if wrong. */
export function prm800kLayout(cell: TableValue): SolutionFields {
  const parsed = prm800k.safeParse({
    question: parseJson(cell("question") ?? ""),
    label: parseJson(cell("label") ?? ""),
  });
  if (!parsed.success)
    throw new FileFault('This is not a PRM800K row, with "question.problem" and "label.steps". Mend it.');
  const { question, label } = parsed.data;
  const row = { question: question.problem, gold: question.ground_truth_answer ?? undefined };
  const steps: string[] = [];
  for (const { completions, human_completion: written, chosen_completion: chosen } of label.steps) {
    const tried = completions?.[chosen ?? 0];
    if (tried?.rating === -1) return { ...row, steps: [...steps, tried.text], label: steps.length };
    const text = (typeof chosen === "number" ? tried : (written ?? tried))?.text;
    if (text !== undefined) steps.push(text);
  }
  return { ...row, steps, label: -1 };
}

/** `label` repeats `input` with a + or a - in place of each step's tag. */
export function shepherdLayout(cell: TableValue): SolutionFields {
  const pieces = (cell("input") ?? "").split("ки").slice(0, -1);
  const marked = cell("label") ?? "";
  let offset = -1;
  const signs = pieces.map((piece) => {
    offset += piece.length + 1;
    return marked[offset];
  });
  const start = pieces[0]?.indexOf("Step 1:") ?? -1;
  if (start <= 0 || signs.some((sign) => sign !== "+" && sign !== "-")) {
    throw new FileFault(
      'This is not a Math-Shepherd row, whose "label" repeats "input" with a sign for each tag. Mend it.',
    );
  }
  const steps = pieces.map((piece, index) => (index === 0 ? piece.slice(start) : piece));
  return { question: (pieces[0] as string).slice(0, start), steps, label: signs.indexOf("-") };
}
