import { expect, test } from "vitest";
import { sigmoid } from "../../stats/sigmoid.js";
import { fittedChance } from "../../strategies/cascade/sureness.js";
import { randomStream } from "../../support/random.js";
import { certify, splitOf } from "./certify.js";

const BOUNDS = { tolerance: 0.1, risk: 0.1 };

/** The small model is unlike the large one with the chance 1 - p, for a p that is uniform between `least` and 1. */
function world(questions, seed, { least = 0.5, models = 1, gold = false } = {}) {
  const random = randomStream(seed);
  const marked = (key) => ({ key, mark: gold ? Number(key === "a") : undefined });
  const cheap = (_, index) => ({
    model: `small${index}`,
    strategy: "single",
    answers: Array.from({ length: questions }, () => {
      const probability = least + (1 - least) * random();
      return { ...marked(random() < probability ? "a" : "b"), sureness: { probability }, cost: 1 + index };
    }),
  });
  const answers = Array.from({ length: questions }, () => ({ ...marked("a"), sureness: {}, cost: 20 }));
  return { reference: { model: "large", strategy: "single", answers }, others: Array.from({ length: models }, cheap) };
}

test("of many certificates, no more than the risk are wrong, and they are not far from it", () => {
  const rates = Array.from({ length: 400 }, (_, seed) => {
    const [{ accept }] = certify(world(100, seed), BOUNDS, randomStream(seed)).stages;
    // The integral of 1 - p from the threshold up, over a range of one half.
    return accept ? (1 - Math.max(0.5, accept.probability)) ** 2 : 0;
  });
  const wrong = rates.filter((rate) => rate > BOUNDS.tolerance).length / rates.length;
  expect(wrong).toBeLessThanOrEqual(0.1);
  expect(wrong).toBeGreaterThan(0.01);
});

test("no question is in two parts, and nothing is held back where nothing is fitted", () => {
  const questions = Array.from({ length: 500 }, (_, index) => index);
  const sizes = (models, reviews) => {
    const split = splitOf(questions, world(500, 0, { models }).others, reviews, randomStream(0));
    expect(
      Object.values(split)
        .flat()
        .sort((a, b) => a - b),
    ).toEqual(questions);
    return [split.fitting.length, split.certifying.length, split.reviewing.length];
  };
  expect([sizes(1, false), sizes(2, false), sizes(2, true)]).toEqual([
    [0, 500, 0],
    [100, 400, 0],
    [100, 200, 200],
  ]);
});

test("what is fitted owes nothing to the certifying questions", () => {
  const evidence = world(300, 1, { models: 2 });
  const before = certify(evidence, BOUNDS, randomStream(0));
  const { certifying } = splitOf([...evidence.reference.answers.keys()], evidence.others, false, randomStream(0));
  for (const { answers } of evidence.others)
    for (const question of certifying.slice(0, 60)) answers[question].key = "a";
  const after = certify(evidence, BOUNDS, randomStream(0));
  expect(after.stages.map(({ model, weights }) => [model, weights])).toEqual(
    before.stages.map(({ model, weights }) => [model, weights]),
  );
  expect(after.measured.cost).toBeLessThan(before.measured.cost);
});

test("too few questions keep the reference, and the number that it names is enough", () => {
  for (const models of [1, 2]) {
    const tuned = (questions) =>
      certify(world(questions, 0, { least: 1, models }), { tolerance: 0.05, risk: 0.1 }, randomStream(0));
    const { stages, certificate, questionsNeeded, notes } = tuned(20);
    expect([stages, certificate]).toEqual([[{ model: "large", strategy: "single" }], null]);
    expect(notes).toEqual([expect.stringContaining(`at least ${questionsNeeded} questions`)]);
    expect([tuned(questionsNeeded - 1).certificate, tuned(questionsNeeded).certificate?.losses]).toEqual([null, 0]);
  }
});

test.each([
  [8, 140, /about \d+ questions would be needed/],
  [30, null, /no number of questions/],
])("a stage that is sure of %i wrong answers in 100 gets no certificate", (wrong, needed, note) => {
  const evidence = world(100, 0, { least: 1 });
  for (const answer of evidence.others[0].answers.slice(0, wrong)) answer.key = "b";
  const { certificate, questionsNeeded, notes } = certify(evidence, BOUNDS, randomStream(0));
  expect([certificate, notes]).toEqual([null, [expect.stringMatching(note)]]);
  expect(needed === null ? questionsNeeded === null : questionsNeeded > needed).toBe(true);
});

test("a stage whose agreement tells is chosen over a cheaper one that has nothing to go by", () => {
  const chosen = Array.from({ length: 10 }, (_, seed) => {
    const { reference } = world(200, seed);
    const hard = reference.answers.map((_, question) => question % 10 === 0);
    const stage = (strategy, cost, sureness) => ({
      ...{ model: "small", strategy },
      answers: hard.map((isHard) => ({ key: isHard ? "b" : "a", cost, sureness: sureness(isHard) })),
    });
    const others = [stage("single", 1, () => ({})), stage("cons@2", 2, (isHard) => ({ agreement: isHard ? 0.5 : 1 }))];
    return certify({ reference, others }, { tolerance: 0.05, risk: 0.1 }, randomStream(seed)).stages[0].strategy;
  });
  expect(new Set(chosen)).toEqual(new Set(["cons@2"]));
});

test("gold answers excuse an answer that is no worse, and so allow a cheaper policy", () => {
  const [unlabelled, labelled] = [false, true].map((gold) => {
    const evidence = world(400, 2, { gold });
    // Both are wrong on every other question.
    for (const { answers } of [evidence.reference, ...evidence.others])
      for (const [index, answer] of answers.entries()) if (gold && index % 2 === 0) answer.mark = 0;
    return certify(evidence, BOUNDS, randomStream(0));
  });
  expect([unlabelled.certificate.loss, labelled.certificate.loss]).toEqual(["unlike", "worse"]);
  expect(labelled.measured.cost).toBeLessThan(0.8 * unlabelled.measured.cost);
});

test("on one model, a strategy that was recorded on the reference's own samples is no stage, unless a vote keeps them", () => {
  const firstStage = (strategy, referenceStrategy) => {
    const { reference, others } = world(200, 0);
    const evidence = {
      reference: { ...reference, strategy: referenceStrategy },
      others: [{ ...others[0], model: "large", strategy }],
    };
    return certify(evidence, BOUNDS, randomStream(0)).stages[0].strategy;
  };
  expect([firstStage("single", "cons@8"), firstStage("greedy", "auto")]).toEqual(["single", "greedy"]);
  expect([firstStage("adaptive@8", "cons@8"), firstStage("single", "auto")]).toEqual(["cons@8", "auto"]);
});

test("a bias toward one label is corrected before the threshold is set", () => {
  const random = randomStream(3);
  const truths = Array.from({ length: 300 }, () => (random() < 0.5 ? "a" : "b"));
  const answers = truths.map((truth) => {
    const probability = sigmoid(3 + (truth === "a" ? 1 : -1) * (0.5 + 2 * random()));
    const labels = { a: { key: "a", probability }, b: { key: "b", probability: 1 - probability } };
    return { key: "a", sureness: { probability }, labels, cost: 1 };
  });
  const reference = {
    model: "large",
    strategy: "single",
    answers: truths.map((key) => ({ key, sureness: {}, cost: 20 })),
  };
  const { stages, measured } = certify(
    { reference, others: [{ model: "small", strategy: "direct", answers }] },
    BOUNDS,
    random,
  );
  expect(stages[0].labels.bias.b).toBeGreaterThan(stages[0].labels.bias.a);
  expect(measured.stages[0]).toBeGreaterThan(0.9);
});

test("a threshold for review leaves few wrong, and needs gold answers", () => {
  const rates = Array.from({ length: 30 }, (_, seed) => {
    const [reference] = world(900, seed, { gold: true }).others;
    const { stages, reviewBelow } = certify(
      { reference, others: [] },
      { ...BOUNDS, maxError: 0.15 },
      randomStream(seed),
    );
    if (reviewBelow === undefined) return undefined;
    let least = 0.5;
    while (fittedChance(stages[0].confidence, { probability: least }) < reviewBelow) least += 0.001;
    return (1 - least) / 2;
  }).filter((rate) => rate !== undefined);
  expect(rates.length).toBeGreaterThan(24);
  expect(rates.filter((rate) => rate > 0.15).length).toBeLessThanOrEqual(3);
  expect(() => certify(world(100, 0), { ...BOUNDS, maxError: 0.1 }, randomStream(0))).toThrow(/needs a gold answer/);
});

test("a second stage stays only where it saves more than it costs", () => {
  const certified = Array.from({ length: 12 }, (_, seed) => {
    const evidence = world(300, seed, { models: 2, least: 0.2 });
    const { certifying } = splitOf([...evidence.reference.answers.keys()], evidence.others, false, randomStream(0));
    const before = certify(evidence, BOUNDS, randomStream(0));
    // The same fit, and a second model that turns out to answer nothing.
    for (const question of certifying) evidence.others[1].answers[question].key = null;
    return { before, after: certify(evidence, BOUNDS, randomStream(0)) };
  }).filter(({ before }) => before.stages.length === 3);
  expect(certified.length).toBeGreaterThan(0);
  for (const { after } of certified) expect(after.stages.map(({ model }) => model)).toEqual(["small0", "large"]);
});
