import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ANSWER_TYPES } from "./answer-type.js";
import { answerKey } from "./equivalence.js";
import { extractAnswer, statedAnswer } from "./extract.js";
import { gradeResponse, isCorrect } from "./grade.js";
import { guessAnswerFormat } from "./guess.js";

const SEEDED = { seed: 20240607, numRuns: 500 };
const MATH = { type: "math" };
// Far above the usual cost, and far below what quadratic work on a megabyte would take.
const TIME_LIMIT_MS = 5000;

const PIECES = [
  ...String.raw`0 1 7 12 999 3000 . , ; : ! ^ _ + - * / = < > | % $ $$ ( ) [ ] { } \{ \} \( \) \[ \] \\ \ & x y e i A a
  \frac \sqrt \binom \sin \log \pi \pm \mp \cup \in \infty \approx \sum \lfloor \rfloor \overline \text{ \boxed{
  \begin{pmatrix} \end{pmatrix} ² ½ √ ° ** #### " ' <think> </think> << and or one hundred cm pm constructor __proto__`.split(
    /\s+/,
  ),
  " ",
  "\n",
  "```",
  "The answer is ",
];
const noise = fc.array(fc.constantFrom(...PIECES), { maxLength: 30, size: "max" }).map((pieces) => pieces.join(""));

/** Runs everything on the text, and returns the time of the slowest call. */
function slowestCall(text) {
  const calls = [
    () => guessAnswerFormat(text),
    () => answerKey("5 kg", { type: "number" }, text),
    ...["free", "number"].map((type) => () => statedAnswer(text, { type })),
    () => gradeResponse(text, text),
    () => gradeResponse(text, "1"),
    ...ANSWER_TYPES.flatMap((type) => [() => extractAnswer(text, { type }), () => answerKey(text, { type })]),
  ];
  return Math.max(
    ...calls.map((call) => {
      const started = performance.now();
      call();
      return performance.now() - started;
    }),
  );
}

describe("any input", { timeout: 120_000 }, () => {
  it("is handled without an error or a stall", () => {
    const text = fc.oneof(noise, noise, fc.string({ unit: "binary" }));
    fc.assert(
      fc.property(text, (input) => void expect(slowestCall(input)).toBeLessThan(TIME_LIMIT_MS)),
      SEEDED,
    );
  });

  it.each([
    "9",
    " ",
    "\n",
    "{",
    "[",
    "$",
    "\\",
    "a",
    "*",
    "1,",
    "\\(",
    "\\boxed{",
    "answer is ",
    "<think>",
    "```\n",
    '{"a":',
    "(A) (B) ",
    "one ",
  ])("survives a megabyte of %j", (piece) => {
    expect(slowestCall(`${piece.repeat(2 ** 20 / piece.length)}x`)).toBeLessThan(TIME_LIMIT_MS);
  });

  it.each([
    ["a tower of powers", `${"9^".repeat(400)}9`],
    ["large factorials", `${"3000!+".repeat(160)}x`],
    ["large powers at every point", `${"x^{999}+".repeat(120)}1`],
    ["large fractions", `${"7^{9999}/3^{300}+".repeat(55)}x`],
    ["binomials with free signs", `${"\\binom{x}{20}+".repeat(68)}1\\pm1\\pm1`],
    ["deep brackets", `${"(".repeat(490)}1${")".repeat(490)}`],
    ["nested signs", `${"(\\pm1\\pm1,".repeat(80)}1${")".repeat(80)}`],
    ["nested equations", `${"(".repeat(100)}x${"+1=2)".repeat(100)}`],
    ["long lists", Array.from({ length: 90 }, (_, index) => `${2000 + index}!\\pm1`).join(",")],
    ["deep JSON", `${"[".repeat(100_000)}${"]".repeat(100_000)}`],
  ])("survives %s", (_, text) => {
    expect(slowestCall(text)).toBeLessThan(TIME_LIMIT_MS);
  });
});

describe("laws", () => {
  const small = fc.integer({ min: -99, max: 99 });
  const positive = fc.integer({ min: 1, max: 9999 });

  it("fractions share a key exactly when they are equal", () => {
    const law = fc.property(small, positive, positive, (top, bottom, scale) => {
      const key = answerKey(`${top}/${bottom}`, MATH);
      expect(answerKey(`\\frac{${top * scale}}{${bottom * scale}}`, MATH)).toBe(key);
      expect(answerKey(`\\frac{${top * scale + 1}}{${bottom * scale}}`, MATH)).not.toBe(key);
    });
    fc.assert(law, SEEDED);
  });

  it("a product votes with its expansion and not with a near miss", () => {
    const law = fc.property(small, small, (a, b) => {
      const key = answerKey(`(x+${a})(x+${b})`, MATH);
      expect(answerKey(`x^2+${a + b}x+${a * b}`, MATH)).toBe(key);
      expect(answerKey(`x^2+${a + b}x+${a * b + 1}`, MATH)).not.toBe(key);
    });
    fc.assert(law, SEEDED);
  });

  it("a root is right however it is simplified", () => {
    const law = fc.property(fc.integer({ min: 1, max: 99 }), positive, (outside, inside) => {
      expect(isCorrect(`${outside}\\sqrt{${inside}}`, `\\sqrt{${outside * outside * inside}}`)).toBe(true);
    });
    fc.assert(law, SEEDED);
  });

  it("a stated integer comes back unchanged", () => {
    const law = fc.property(fc.bigInt(), (value) => {
      expect(extractAnswer(`The answer is: ${value.toLocaleString("en-US")}.`, { type: "number" })).toBe(`${value}`);
    });
    fc.assert(law, SEEDED);
  });
});
