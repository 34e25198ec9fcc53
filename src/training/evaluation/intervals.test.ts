import { expect, test } from "vitest";
import { averaged, intervalOf } from "../../stats/bootstrap.js";
import type { Predictor } from "../ensemble/predictor.js";
import { firstErrors } from "./first-errors.js";
import { heldOutEvaluatorOf } from "./held-out.js";
import { selectionOf } from "./selection.js";

/** Wilson's lower bound for 20 right out of 20. */
const LOW = 20 / (20 + 1.959964 ** 2);
const ALL_RIGHT = { value: 1, low: expect.closeTo(LOW, 6), high: 1 };
const twenty = <T>(make: (index: number) => T): T[] => Array.from({ length: 20 }, (_, index) => make(index));

function f1Of(predicted: number) {
  const questions = twenty(() => [
    { label: 2, predicted },
    { label: -1, predicted: -1 },
  ]);
  return firstErrors(questions, 0).f1;
}

test("an F1 has an interval when every error is found, and when none is", () => {
  expect(intervalOf(f1Of(2))).toEqual(ALL_RIGHT);
  expect(intervalOf(averaged([f1Of(2), f1Of(2)]))).toEqual(ALL_RIGHT);
  expect(intervalOf(f1Of(-1))).toEqual({ value: 0, low: 0, high: expect.closeTo((2 * (1 - LOW)) / (2 - LOW), 6) });
});

test("an F1 on which many questions differ keeps the bootstrap's interval", () => {
  const questions = twenty((index) => [2, -1].map((label) => ({ label, predicted: index % 2 ? label : 0 })));
  const { f1 } = firstErrors(questions, 0);
  expect(intervalOf(f1)).toEqual(intervalOf({ ...f1, spans: undefined }));
});

test("selection has intervals when all questions go alike", () => {
  const right = { key: "1", correct: true, score: 0.9 };
  const questions = twenty(() => [right, right, { key: "2", correct: false, score: 0.1 }]);
  const change = { value: 0, low: expect.closeTo(LOW - 1, 6), high: expect.closeTo(1 - LOW, 6) };
  expect(selectionOf(questions, 0)).toMatchObject({
    ...{ auc: ALL_RIGHT, vote: ALL_RIGHT, ceiling: ALL_RIGHT },
    ...{ bestOf: { ...ALL_RIGHT, change }, weighted: { ...ALL_RIGHT, change } },
  });
});

test("a probe that orders every pair right has an interval on its AUC", () => {
  const rows = twenty((index) => [true, false].map((correct) => ({ question: `Problem ${index}`, correct }))).flat();
  const predictor = {
    examples: rows.map((solution) => ({ solution })),
    predictions: () => rows.map(({ correct }) => [{ mean: correct ? 0.9 : 0.1 }]),
  };
  expect(heldOutEvaluatorOf(predictor as unknown as Predictor).interval([], "step")).toEqual(ALL_RIGHT);
});
