/**
 * Worked examples, given to small models as earlier turns. Without them such a model rambles and often never states
 * an answer. They are terse on purpose: a small model copies their length as well as their form.
 */
export interface WorkedExample {
  question: string;
  reasoning: string;
  answer: string;
}

export type ExampleKind = "number" | "math" | "letter" | "label" | "text";

export const EXAMPLES: Record<ExampleKind, readonly WorkedExample[]> = {
  number: [
    {
      question:
        "A shelf holds 26 books. Nora takes 9 of them and then puts 5 new ones there. How many books are on it?",
      reasoning: "After Nora takes 9, there are 26 - 9 = 17 books.\nWith the new ones, there are 17 + 5 = 22 books.",
      answer: "22",
    },
    {
      question: "Omar buys 6 packs of pens at $4 each and pays with $50. How much change does he get?",
      reasoning: "The packs cost 6 * 4 = 24 dollars.\nThe change is 50 - 24 = 26 dollars.",
      answer: "26",
    },
  ],
  math: [
    {
      question: "Solve $6x + 1 = 5$ for $x$.",
      reasoning: "Subtracting 1 gives $6x = 4$.\nDividing by 6 gives $x = \\frac{4}{6} = \\frac{2}{3}$.",
      answer: "$\\frac{2}{3}$",
    },
    {
      question: "Expand $(y + 4)(y - 1)$.",
      reasoning: "The four products are $y^2 - y + 4y - 4$.\nCollecting terms gives $y^2 + 3y - 4$.",
      answer: "$y^2 + 3y - 4$",
    },
  ],
  letter: [
    {
      question: "Which of these is a metal?\n(A) glass\n(B) wool\n(C) copper\n(D) chalk",
      reasoning: "Copper is a metal, and the others are not.\nCopper is option (C).",
      answer: "C",
    },
    {
      question: "What do bees collect from flowers?\n(A) nectar\n(B) sand\n(C) salt\n(D) bark",
      reasoning: "Bees visit flowers to collect nectar.\nNectar is option (A).",
      answer: "A",
    },
  ],
  label: [
    {
      question: "What kind of animal is a trout?\nChoose one of: bird, fish, insect.",
      reasoning: "A trout lives in water and breathes through gills, so it is a fish.",
      answer: "fish",
    },
    {
      question: '"The parcel must be here within the hour!"\nChoose one of: urgent, routine.',
      reasoning: "The writer needs it within the hour, so it is urgent.",
      answer: "urgent",
    },
  ],
  text: [
    {
      question: "Which river flows through Cairo?",
      reasoning: "Cairo is in Egypt and lies on the Nile.",
      answer: "the Nile",
    },
    {
      question: "Who composed The Magic Flute?",
      reasoning: "The Magic Flute is an opera that Mozart composed in 1791.",
      answer: "Mozart",
    },
  ],
};
