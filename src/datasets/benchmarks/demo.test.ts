import { expect, test } from "vitest";
import { loadDataset } from "../load.js";

const UP_TO_200 = Array.from({ length: 200 }, (_, index) => index + 1);
const least = (holds) => UP_TO_200.find(holds);
const cheapest = (pens) =>
  pens <= 0
    ? pens === 0
      ? 0
      : 999
    : Math.min(3 + cheapest(pens - 1), 13 + cheapest(pens - 5), 19 + cheapest(pens - 8));
const traded = (empty) => (empty < 4 ? 0 : 1 + traded(empty - 3));

test("every answer of the demo follows by calculation", async () => {
  const { questions, scorer, warnings } = await loadDataset("demo");
  expect([scorer, warnings]).toEqual(["numeric", []]);
  expect(questions.map(({ answer }) => Number(answer))).toEqual([
    47 + 28,
    7 * 12 - 59,
    96 / 8 + 5,
    34 - 15 + 9 - 11,
    3 * 14 + 4 * 9,
    (6 * 13 - 18) * 5,
    3 * (5 * 18 + 2 * 35),
    (160 * 75 * 110) / 100 ** 2,
    Math.ceil((187 + 14) / 48),
    (84 / 6 + 1) * 7,
    3 * least((theo) => 3 * theo - 14 === theo + 14),
    (360 - 360 / 3) / (19 - 4),
    5 * 81 - 4 * 78,
    least((hens) => 2 * hens + 4 * (41 - hens) === 128),
    (18 / 3) * 10,
    least((start) => (start * 3 * 3) / (4 * 5) - 6 === 21),
    (36 / 18 + 36 / 12) * 60 + 40,
    cheapest(21),
    least((day) => (day - 1) * (7 - 4) + 7 >= 31),
    5 * least((son) => 4 * son + 6 === 3 * (son + 6)) + 2 * 10,
    5 + (6 * (15 - 5)) / 4,
    UP_TO_200.slice(0, 143).join("").match(/1/g).length,
    45 + traded(45),
    UP_TO_200.filter((number) => (number % 4 === 0) !== (number % 6 === 0)).length,
  ]);
});
