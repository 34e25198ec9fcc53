import { describe, expect, it } from "vitest";
import { answerKey } from "./equivalence.js";
import { extractAnswer, statedAnswer } from "./extract.js";

function states(guess, cases) {
  it.each(cases)("%j states %j", (reply, expected) => {
    expect(statedAnswer(reply, { ...guess, guessed: true })).toBe(expected);
  });
}

describe("with no guess", () => {
  states({ type: "free" }, [
    ["billing", "billing"],
    ["Paris.", "Paris"],
    ["**Positive**", "Positive"],
    ["New York City", "New York City"],
    ["not urgent", "not urgent"],
    ["O-", "O-"],
    ["2024-03-15", "2024-03-15"],
    ["Oslo<|im_end|>", "Oslo"],
    ["Perhaps 5.</think>8", "8"],
    ["Light scatters. So the answer is Rayleigh scattering.", "Rayleigh scattering"],
    ["The answer is 42. That is 6 groups of 7.", "42"],
    ["6乘以7等于42。", "42"],
    ["答えは42です。", "42"],
    ["정답은 42입니다.", "42"],
    ["Ответ: 42", "42"],
    ["उत्तर 42 है।", "42"],
    ["La réponse est : Paris.", "Paris"],
    ["Das Ergebnis ist 42.", "42"],
    ["Hi there", null],
    ["Hello! How can I help?", null],
    ["Thanks for waiting! Your order is cancelled.", null],
    ["Order cancelled.", null],
    ["It arrives on Friday", null],
    ["3 items were shipped today.", null],
    ["Yes, we ship to Canada.", null],
    ["¿Cuántas habitaciones están libres?", null],
    ["今天天气很好。", null],
    ["Dear Sam,\nThe answer is no.\nBest, Al", null],
    ["The answer is no, but we can offer a voucher.", null],
    ["The answer is that light scatters.", null],
    ["Why?\nAnswer: rain\nWhen?\nAnswer: May", null],
    ["FAQ\nQ: Do you ship?\nWe do.", null],
    ["print(4)", null],
    ["```js\nconst answer = 42;\n```", null],
    ["I'm sorry, I can't help with that.", null],
  ]);
});

describe("for a sum", () => {
  states({ type: "number" }, [
    ["6 times 7 is 42.", "42"],
    ["So the profit is $25.", "$25"],
    ["Sure! 6 × 7 = 42. Let me know if you need more!", "42"],
    ["6 × 7 = 42. That's it.", "42"],
    ["So take 5 mg twice a day.", "5 mg twice a day"],
    ["So she makes a loss of $20.", "a loss of $20"],
    ["Bob", "Bob"],
    ["It depends on one thing: the season.", null],
    ["There are 3 rooms free, but 2 are being cleaned.", null],
    ["Thanks for waiting! Your order 4417 is cancelled.", null],
    ["I don't have access to live data. Call 555-1234.", null],
  ]);
});

describe("for a fact", () => {
  states({ type: "text" }, [
    ["The capital of France is Paris.", "Paris"],
    ["Your order is cancelled.", null],
    ["The capital is Paris. It lies on the Seine.", null],
  ]);
});

describe("a guessed type never overrules the reply", () => {
  const choice = { type: "choice", choices: ["A", "B"], options: { A: "Rent", B: "Buy" } };

  it.each([
    [choice, "Rent is dear.\nThe answer is: Lease", "Lease"],
    [{ type: "json" }, "The answer is: Oslo", "Oslo"],
    [{ type: "code" }, "The answer is: 42", "42"],
    [{ type: "number" }, "Alice is 30 and Bob is 25, so Bob is younger.", "Bob is younger"],
    [{ type: "number" }, "Bob is younger.", "Bob is younger"],
    [{ type: "number" }, "I wonder.", null],
    [{ type: "number" }, "Hmm, tricky one", null],
    [{ type: "number" }, "It is hard.\nI would need more facts.\nSorry.", null],
    [{ type: "number" }, "The answer is: Bob is taller by 5 cm", "Bob is taller by 5 cm"],
    [{ type: "number" }, "3 + 4 = 7.\nSo the part is INV-007.", "INV-007"],
    [{ type: "free" }, "Rivers cut valleys.\nThey also build deltas.", "Rivers cut valleys.\nThey also build deltas."],
  ])("%j keeps what %j says", (format, reply, expected) => {
    expect(extractAnswer(reply, { ...format, guessed: true })).toBe(expected);
  });

  it.each([choice, { type: "number" }, { type: "math" }, { type: "text" }, { type: "free" }])(
    "prose equals only the same words as %j",
    (format) => {
      const replies = ["Rent", "5", "I would Rent it for now. So x = 5", "Never Rent at that price. So x = 5"];
      expect(new Set(replies.map((reply) => answerKey(reply, { ...format, guessed: true }))).size).toBe(4);
    },
  );
});

it.each([
  ["A box holds 12 eggs. How many eggs are in 7 boxes?", "12 * 7 = 84\n\nSo, there are 84 eggs in 7 boxes.", "84 eggs"],
  ["Five pens cost how much, at $4 each?", "So 5 pens will cost you $20.", "$20"],
  ["Five pens cost how much, at $4 each?", "You pay $20 for 5 pens.", "$20"],
  ["How far does a train go in 2 hours at 60 km/h?", "It goes 120 km in 2 hours at 60 km/h.", "120 km"],
  ["How many of 1,200 seats are free if 900 are sold?", "That leaves 300 of the 1200 seats.", "300"],
  ["What is 14 minus 7?", "Taking 7 from 14, the rest is 7.", "7"],
  ["Ann had 10 pies and ate 5. How many are left?", "10 - 5 = 5. So Ann has 5 pies.", "5 pies"],
  [
    "Share 6 apples and 4 pears between two. How many each?",
    "Each gets 3 apples and 12 pears.",
    "3 apples and 12 pears",
  ],
])("a value that retells %j is not what %j concludes", (question, reply, answer) => {
  expect(statedAnswer(reply, { type: "number", guessed: true }, question)).toBe(answer);
});

it.each([
  ["He buys for $50 and sells for $30. What is his result?", "He lost $20.", "lost $20"],
  ["He buys for $50 and sells for $30. How much did he win or lose?", "He lost $20.", "lost $20"],
  ["He buys for $50 and sells for $30. How much did he lose?", "He lost $20.", "$20"],
  ["It went from 100 to 95. What was the change?", "The price fell by 5%.", "fell by 5%"],
])("after %j, a verb of loss in %j is its sign", (question, reply, answer) => {
  expect(statedAnswer(reply, { type: "number", guessed: true }, question)).toBe(answer);
});
