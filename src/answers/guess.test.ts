import { describe, expect, it } from "vitest";
import { guessAnswerFormat } from "./guess.js";

const QUESTIONS = {
  number: [
    "A baker sells 14 loaves at $3 each and spends $17 on flour. What is the profit?",
    "What is 17 * 23?",
    "12+30",
    "What is six times seven?",
    "How many legs does a spider have?",
    "Mia has 8 pens and loses 3. How many are left? Explain your steps.",
    "A bus drives from A. It covers 30 km in 2 hours to reach B. What is its speed?",
    "Ann is 4 years older than Bo, who is 9. Find Ann's age.",
  ],
  math: ["Simplify $\\frac{x^2-1}{x-1}$.", "Solve 2x + 3 = 11", "What is the derivative of sin(x)?", "Expand (a+b)^3"],
  text: [
    "What is the capital of Australia?",
    "Who wrote Middlemarch?",
    "In what year did Apollo 11 land?",
    "Is the Moon larger than Pluto?",
    "Which is larger, 9.11 or 9.9?",
  ],
  code: [
    "Write a function that reverses a string.",
    "Implement binary search in Python",
    'def add(a, b):\n    """Add."""',
  ],
  json: ["Return the name and age as JSON: Ada is 36.", "Give me a JSON object with 3 colours."],
  free: [
    "Explain how vaccines work.",
    "Write a poem about 2 cats and 3 dogs.",
    "Why is the sky blue?",
    "How do I parse JSON?",
    "My boss ignores me. What should I do?",
    "Hello!",
    "Hi, how are you?",
    "Summarise this: sales rose 5% in 3 months.",
    "Translate to French: where is the station?",
    "What is photosynthesis?",
    "",
  ],
};

describe("guessAnswerFormat", () => {
  const cases = Object.entries(QUESTIONS).flatMap(([type, questions]) => questions.map((question) => [question, type]));
  it.each(cases)("takes %j for %s", (question, type) => {
    expect(guessAnswerFormat(question)).toEqual({ type });
  });

  it.each([
    "Which is a metal? (A) wood (B) iron (C) glass",
    "Which is a metal? A) wood, B) iron, or C) glass?",
    "Which is a metal? A. wood B. iron C. glass",
    "Which is a metal?\nA. wood\nB. iron\nC. glass\nThink first.",
    "Which is a metal?\na) wood\nb) iron\nc) glass",
    "Why does it rust? A)wood B)iron C)glass",
  ])("reads the options of %j", (question) => {
    expect(guessAnswerFormat(question)).toEqual({
      type: "choice",
      choices: ["A", "B", "C"],
      options: { A: "wood", B: "iron", C: "glass" },
    });
  });

  it.each([
    "A number obeys (a) it is odd and (b) it is below 4. What is the largest such number?",
    "Let $f(A) = 2$ and $f(B) = 3$. Find $f(A)f(B)$.",
    "Do these steps:\n1. Add 2 and 3.\n2. Double it.",
  ])("sees no options in %j", (question) => {
    expect(guessAnswerFormat(question).type).not.toBe("choice");
  });
});
