import { expect, test } from "vitest";
import { inputOf, madeUpQuestion } from "../../../test/support/report-inputs.js";
import type { ShownQuestion } from "../../eval/results/summary.js";
import { type CollectedQuestions, collectQuestions } from "./collect.js";

const PLACE = { model: "m", dataset: "d" };
const parsed = ({ questions }: CollectedQuestions): ShownQuestion[] => questions.map((json) => JSON.parse(json.markup));

function withReplies(index: number, text: string): ShownQuestion {
  const question = madeUpQuestion(PLACE, index);
  return { ...question, samples: question.samples.map((sample) => ({ ...sample, text })) };
}

test("texts are whole while there is room", async () => {
  const text = "word ".repeat(2000);
  const collected = await collectQuestions(inputOf({}, [withReplies(0, text)]), 1_000_000);
  expect(collected.shortened).toBe(0);
  expect(parsed(collected)[0]?.samples[0]?.text).toBe(text);
});

test("long replies lose their middle before any question is left out", async () => {
  const questions = Array.from({ length: 20 }, (_, index) => withReplies(index, `Start${"😀<".repeat(9000)}End`));
  const collected = await collectQuestions(inputOf({}, questions), 2_000_000);
  expect(collected.questions).toHaveLength(20);
  expect(collected.shortened).toBe(20);
  expect(parsed(collected)[0]?.samples[0]?.text).toMatch(/^Start\P{Cs}*characters left out\P{Cs}*End$/u);
});

test("it stops reading, and closes its source, once the bytes are spent", async () => {
  let read = 0;
  let closed = false;
  async function* endless(): AsyncGenerator<ShownQuestion> {
    try {
      for (;;) yield madeUpQuestion(PLACE, read++);
    } finally {
      closed = true;
    }
  }
  const { questions } = await collectQuestions({ ...inputOf({}), questions: endless(), questionCount: 1e6 }, 100_000);
  expect(questions.reduce((sum, json) => sum + json.bytes, 0)).toBeLessThanOrEqual(100_000);
  expect([read, closed]).toEqual([questions.length + 1, true]);
});

test("one huge question does not shut out the rest", async () => {
  const huge = { ...madeUpQuestion(PLACE, 0), id: "x".repeat(200_000) };
  const collected = await collectQuestions(inputOf({}, [huge, madeUpQuestion(PLACE, 1)]), 100_000);
  expect(parsed(collected).map(({ id }) => id)).toEqual(["q1"]);
});
