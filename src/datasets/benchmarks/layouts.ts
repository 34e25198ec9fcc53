/** The original and Hugging Face layouts of each benchmark. */

import { z } from "zod";
import { shortHash } from "../../support/hash.js";
import { type Option, optionsInCell, optionsInJson } from "../questions/option-list.js";
import { type BenchmarkLayout, type Cells, jsonAs } from "./layout.js";

const NUMERIC = { type: "number", scorer: "numeric" } as const;
const MATH = { type: "math", scorer: "math" } as const;
const CHOICE = { type: "choice", scorer: "choice" } as const;

/** "51" for SVAMP's 51.0, "25" for AIME's 025 and "1000" for GSM8K's 1,000. */
function plainNumber(text: string): string {
  if (!/^-?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?$/.test(text)) return text;
  return text.replace(/,|\.0+$/g, "").replace(/^0+(?=\d)/, "");
}

const finalLine = (solution: string): string | undefined => /(?:^|\s)####\s*(\S+)\s*$/.exec(solution)?.[1];

export const GSM8K: BenchmarkLayout = {
  ...NUMERIC,
  columns: ["question"],
  answerColumn: "answer",
  confirms: (cells) => finalLine(cells.raw("answer")) !== undefined,
  gold: (cells) => plainNumber(cells.parsed("answer", finalLine)),
};

export const MATH_500: BenchmarkLayout = {
  ...MATH,
  columns: ["problem", "subject", "level"],
  answerColumn: "answer",
  solutionColumns: ["solution"],
  confirms: (cells) => cells.raw("unique_id") !== "" || cells.raw("solution") !== "",
};

/** Copies of a contest may have no more than a problem and an answer, so the name, id or source must mention it. */
function mentions(contest: string): NonNullable<BenchmarkLayout["confirms"]> {
  const word = new RegExp(`(?<![a-z])${contest}(?![a-z])`, "i");
  return (cells, name) => word.test(name) || word.test(cells.raw("url"));
}

export const AIME: BenchmarkLayout = {
  ...NUMERIC,
  columns: ["problem"],
  answerColumn: "answer",
  solutionColumns: ["solution"],
  idColumn: "problem_idx",
  confirms: (cells, name) => mentions("aime")(cells, name) || /^\d{4}-II?-\d+$/.test(cells.raw("id")),
  gold: (cells) => plainNumber(cells.text("answer")),
};

export const MATH_ARENA: BenchmarkLayout = {
  ...MATH,
  columns: ["problem", "problem_idx"],
  answerColumn: "answer",
  idColumn: "problem_idx",
};

export const SVAMP: BenchmarkLayout = {
  ...NUMERIC,
  columns: ["Question", "Body", "Equation"],
  answerColumn: "Answer",
  solutionColumns: ["Equation"],
  contextColumn: "Body",
  parts: (cells) => ({ stem: cells.text("Question"), text: `${cells.text("Body")} ${cells.text("Question")}` }),
  gold: (cells) => plainNumber(cells.text("Answer")),
};

const MULTI_ARITH_ORIGINAL: BenchmarkLayout = {
  ...NUMERIC,
  columns: ["sQuestion"],
  answerColumn: "lSolutions",
  solutionColumns: ["lEquations"],
  idColumn: "iIndex",
  gold: (cells) => plainNumber(String(cells.parsed("lSolutions", jsonAs(z.tuple([z.number().or(z.string())])))[0])),
};

export const MULTI_ARITH: BenchmarkLayout = {
  ...NUMERIC,
  columns: ["question"],
  answerColumn: "final_ans",
  gold: (cells) => plainNumber(cells.text("final_ans")),
};

export const AQUA: BenchmarkLayout = {
  ...CHOICE,
  columns: ["question", "options", "rationale"],
  answerColumn: "correct",
  solutionColumns: ["rationale"],
  optionsColumn: "options",
  parts: (cells) => ({ stem: cells.text("question"), options: cells.parsed("options", optionsInCell) }),
};

/** ARC and CommonsenseQA on Hugging Face. */
export const KEYED_CHOICES: BenchmarkLayout = {
  ...CHOICE,
  columns: ["question", "choices"],
  answerColumn: "answerKey",
  optionsColumn: "choices",
  parts: (cells) => ({ stem: cells.text("question"), options: cells.parsed("choices", optionsInCell) }),
};

function stemAndChoices(text: string): { stem: string; options: Option[] } | undefined {
  const question = jsonAs(z.object({ stem: z.string().trim().min(1), choices: z.unknown() }))(text);
  const options = question && optionsInJson(question.choices);
  return question && options && { stem: question.stem, options };
}

/** ARC and CommonsenseQA as their authors publish them. */
const NESTED_CHOICES: BenchmarkLayout = {
  ...CHOICE,
  columns: ["question"],
  answerColumn: "answerKey",
  confirms: (cells) => /^\{.*"stem"/s.test(cells.raw("question")),
  parts: (cells) => cells.parsed("question", stemAndChoices),
};

const WRONG_ANSWERS = ["Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3"];

/** Ordered by a hash of the question and each text, so that the order cannot tell which one is right. */
function shuffledOptions(cells: Cells): Option[] {
  const question = cells.text("Question");
  return ["Correct Answer", ...WRONG_ANSWERS]
    .map((label) => ({ label, text: cells.text(label), rank: shortHash(`${question}\0${cells.text(label)}`) }))
    .sort((a, b) => Number.parseInt(a.rank, 16) - Number.parseInt(b.rank, 16))
    .map(({ label, text }) => ({ label, text }));
}

export const GPQA: BenchmarkLayout = {
  ...CHOICE,
  columns: ["Question", "Correct Answer", ...WRONG_ANSWERS],
  answerColumn: "Correct Answer",
  solutionColumns: ["Explanation", ...WRONG_ANSWERS],
  idColumn: "Record ID",
  parts: (cells) => ({ stem: cells.text("Question"), options: shuffledOptions(cells) }),
  // The label of the right option, since its text might look like another option's letter.
  gold: () => "Correct Answer",
};

const sentences = z.array(z.string());
const paragraphs = jsonAs(
  z.union([
    z.array(z.tuple([z.string(), sentences])),
    z
      .object({ title: sentences, sentences: z.array(sentences) })
      .transform((all) => all.title.map((title, index): [string, string[]] => [title, all.sentences[index] ?? []])),
  ]),
);

export const HOTPOT_QA: BenchmarkLayout = {
  type: "text",
  scorer: "f1",
  columns: ["question", "context"],
  answerColumn: "answer",
  solutionColumns: ["supporting_facts"],
  contextColumn: "context",
  confirms: (cells) => cells.raw("supporting_facts") !== "" || /^(?:\[\["|\{"title":\[)/.test(cells.raw("context")),
  parts: (cells) => {
    const stem = cells.text("question");
    const context = cells
      .parsed("context", paragraphs)
      .map(([title, lines]) => `${title}: ${lines.map((line) => line.trim()).join(" ")}`.trim())
      .join("\n\n");
    return { stem, context, text: `${context}\n\nQuestion: ${stem}`.trim() };
  },
};

export const HUMAN_EVAL: BenchmarkLayout = {
  type: "code",
  scorer: "tests",
  columns: ["prompt", "entry_point"],
  answerColumn: "test",
  solutionColumns: ["canonical_solution"],
  parts: (cells) => {
    const instruction = "Complete this Python function. Give the whole function, with any imports that it needs.";
    const stem = `${instruction}\n\n\`\`\`python\n${cells.text("prompt")}\n\`\`\``;
    return { stem, code: { prompt: cells.raw("prompt"), entryPoint: cells.text("entry_point") } };
  },
  gold: (cells) => cells.text("test") && cells.raw("test"),
};

/** In the order in which a file is tried against them. */
export const LAYOUTS: readonly BenchmarkLayout[] = [
  HUMAN_EVAL,
  GPQA,
  HOTPOT_QA,
  AQUA,
  KEYED_CHOICES,
  NESTED_CHOICES,
  SVAMP,
  MULTI_ARITH_ORIGINAL,
  MULTI_ARITH,
  MATH_500,
  AIME,
  { ...AIME, columns: ["question"] },
  MATH_ARENA,
  { ...MATH, columns: ["question"], answerColumn: "answer", confirms: mentions("hmmt") },
  GSM8K,
];
