import type { AnswerFormat } from "../../answers/answer-type.js";
import { gradeResponse, isCorrect } from "../../answers/grade.js";
import { InputError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import type { Question, Scorer } from "../dataset.js";
import { goldsOf } from "../golds/gold.js";
import { spellingsOf } from "../golds/spellings.js";
import { hotpotExactMatch, hotpotF1 } from "./hotpot.js";
import { jsonFieldShare } from "./json-fields.js";
import { type AskModel, judgeScorer } from "./judge.js";
import { moduleScorer } from "./module.js";
import { parseScorerSpec, type ScorerName } from "./spec.js";

export interface ScorerHelpers {
  askModel: AskModel;
  passesTests(question: Question, code: string): Promise<boolean>;
}

type Rule = (answer: string, question: Question) => boolean | number;

const RULES: Readonly<Record<Exclude<ScorerName, "tests">, Rule>> = {
  auto: (answer, question) => isCorrect(answer, question.answer, question.format),
  exact: (answer, question) => answer.trim() === question.answer.trim(),
  numeric: (answer, question) => matchesAs({ type: "number" }, answer, question),
  math: (answer, question) => matchesAs({ type: "math" }, answer, question),
  f1: (answer, question) => hotpotF1(answer, question.answer),
  "hotpot-em": (answer, question) => hotpotExactMatch(answer, question.answer),
  choice: (answer, question) => matchesAs({ ...question.format, type: "choice" }, answer, question),
  json: jsonFieldShare,
};

/** An answer that was taken as text or as a whole reply may still hold its number or letter inside a sentence. */
function matchesAs(format: AnswerFormat, answer: string, question: Question): boolean {
  if (isCorrect(answer, question.answer, format)) return true;
  const isProse = question.format?.type === "text" || question.format?.type === "free";
  return isProse && gradeResponse(answer, question.answer, format).correct;
}

function testsScorer(helpers: ScorerHelpers): Scorer {
  return {
    id: "tests",
    costly: true,
    readsText: false,
    async score({ answer }, question) {
      if (question.code) return Number(await helpers.passesTests(question, answer));
      const fix = "Use a file with HumanEval's columns prompt, entry_point and test, or another scorer.";
      throw new InputError("bad-option", `${quote(question.id)} has no tests to run. ${fix}`);
    },
  };
}

/** The scorer that a spec names: one of `SCORERS`, or the path of a JavaScript module. */
export async function makeScorer(spec: string, helpers: ScorerHelpers): Promise<Scorer> {
  const parsed = parseScorerSpec(spec);
  if (parsed.kind === "module") return moduleScorer(parsed.path);
  if (parsed.kind === "judge") return judgeScorer(parsed.model, helpers.askModel);
  if (parsed.name === "tests") return testsScorer(helpers);
  const rule = RULES[parsed.name];
  return {
    id: parsed.name,
    costly: false,
    readsText: false,
    score({ answer }, question) {
      const isLiteral = parsed.name === "exact" || parsed.name === "json";
      const golds = isLiteral ? goldsOf(question) : spellingsOf(question, question.format);
      return golds.reduce((best, gold) => Math.max(best, Number(rule(answer, { ...question, answer: gold }))), 0);
    },
  };
}
