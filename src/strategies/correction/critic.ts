/**
 * Check a reply with a tool, and revise it on what the tool shows. Gou et al., "CRITIC", arXiv 2305.11738. Their
 * maths drafts are programs. Ours is the task's usual reply, so the critic writes a program that solves the problem
 * on its own, and a result equal to the draft's answer ends the loop. Code runs on the question's visible examples.
 * For facts there is one search a round, where they allow several.
 */

import type { Candidate } from "../../runtime/result.js";
import { TOOL_ERROR, type ToolName } from "../../runtime/tools.js";
import type { Situation } from "../definition.js";
import { ACCEPTED, type CorrectionOptions, correction, isSameAnswer } from "./loop.js";
import { otherLanguage, readProgram } from "./reading.js";
import { NOTHING_FOUND, type Review, Unusable } from "./review.js";

interface Options extends CorrectionOptions {
  tool: "auto" | "python" | "search";
}

type Played = Promise<Candidate | typeof ACCEPTED>;

function toolOf({ tool }: Options, { kind, calculable, offers }: Situation): ToolName {
  if (tool === "search") return tool;
  if (kind === "code") return offers("tests") ? "tests" : "python";
  return tool === "python" || calculable ? "python" : "search";
}

async function runCode(review: Review, tool: ToolName): Played {
  const { answer, text } = review.draft;
  const language = tool === "python" && otherLanguage(text);
  if (language) throw new Unusable(`it runs only Python, and the code is ${language}`);
  const result = await review.tool(tool, answer ?? review.run.task.extract(text) ?? text);
  if (!result.startsWith(TOOL_ERROR)) return ACCEPTED;
  return review.revise(`${result}\n${await review.ask("diagnose", { notes: result })}`);
}

/** `failed` holds the last program that crashed, for the next round to learn from. */
async function calculate(review: Review, failed: { notes: string }): Played {
  const written = await review.ask("program", { ...failed, opening: "```python\n", stop: ["\n```"], share: 3 / 4 });
  const program = readProgram(written);
  if (program === undefined) throw new Unusable("the critic wrote no program");
  const output = await review.tool("python", program);
  const shown = `This program was run:\n\`\`\`python\n${program}\n\`\`\`\nIt gave: ${output.trim() || "no output"}`;
  if (output.startsWith(TOOL_ERROR) || output.trim() === "") {
    failed.notes = `${shown}\n\n`;
    throw new Unusable("the critic's program gave no result");
  }
  const { task } = review.run;
  const result = task.extract(`${task.cue?.text ?? ""} ${output.trim().split("\n").at(-1)}`);
  return isSameAnswer(review.run, result, review.draft.answer) ? ACCEPTED : review.revise(shown);
}

async function lookUp(review: Review): Played {
  const evidence = (await review.search(1)).flat().join("\n");
  if (evidence === "") throw new Unusable(NOTHING_FOUND);
  const { verdict, text } = await review.judge("weigh", { notes: evidence, share: 1 / 4 });
  return verdict === "right" && review.draft.answer !== null ? ACCEPTED : review.revise(`${evidence}\n${text}`);
}

export const critic = correction<Options>({
  name: "critic",
  summary: "Check the reply with Python or a search, then revise",
  rounds: 2,
  options: { tool: { summary: "what checks the reply", default: "auto", words: ["auto", "python", "search"] } },
  replies: () => 3,
  tools: (options, situation) => [toolOf(options, situation)],
  settles: true,
  begin(options, run) {
    const tool = toolOf(options, { ...run.task, offers: (what) => run.offers(what) });
    const failed = { notes: "" };
    if (tool === "search") return lookUp;
    return (review) => (run.task.kind === "code" ? runCode(review, tool) : calculate(review, failed));
  },
});
