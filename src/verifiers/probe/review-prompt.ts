/**
 * Has a backbone read someone else's solution as its reviewer. Its state where a verdict would come next says more of
 * the step, and less of the writer's style, than its states over the step do. Stored probes depend on every word here.
 */
import type { Prompt } from "../../runtime/prompt.js";
import { withExamples } from "../../task/task.js";

export const REVIEW_STEP_END = "\n\n";
export const VERDICT_CUE = "Verdict:";

const INSTRUCTION =
  "You review solutions that students wrote. First you copy some of a solution's steps exactly, mistakes and all. " +
  "Then you give a verdict on the last step that you copied: correct, or wrong.";

const EXAMPLES = [
  {
    question: "Mia has 3 bags of 12 apples and gives 5 apples away. How many are left?",
    steps: ["Mia has 3 * 12 = 36 apples.", "She gives 5 away, so she has 36 + 5 = 41 left."],
    verdict: "wrong",
  },
  {
    question: "A van covers 90 km in 2 hours. How far does it go in 3 hours?",
    steps: ["First, we find the van's speed: \\[ \\frac{90}{2} = 45 \\text{ km an hour} \\]"],
    verdict: "correct",
  },
  {
    question: "Tom is older than Ann, and Ann is older than Joe. Who is the youngest?",
    steps: ["Let us compare their ages.", "**Ann and Tom:** Ann is younger than Tom, so Ann is the youngest."],
    verdict: "wrong",
  },
  {
    question: "Pens cost $2 each. Raj buys 4 and pays with $10. What is his change?",
    steps: ["The pens cost 4 * 2 = 8 dollars.", "His change is 10 - 8 = 2 dollars.", "The answer is: 2"],
    verdict: "correct",
  },
];

export function reviewPrompt(question: string): Prompt {
  const turns = EXAMPLES.map(({ question, steps, verdict }): [string, string] => [
    question,
    [...steps, `${VERDICT_CUE} ${verdict}`].join(REVIEW_STEP_END),
  ]);
  return { messages: withExamples([{ role: "user", content: question }], INSTRUCTION, turns), thinking: false };
}
