/** The questions, replies and options from which the first release made the folders in `test/fixtures/runs-v1`. */

/** Question, gold answer, the usual reply, and the reply of every eighth sample. */
const MIXED = [
  ["What is 6 times 7?", "42", "6 times 7 is 42.\nThe answer is: 42", "Let me see. ".repeat(20)],
  [
    "What is the date 10 days after 2024-03-05?",
    "2024-03-15",
    "The answer is: 2024-03-15",
    "The answer is: 2024-03-14",
  ],
  ["How much is the dose for 20 kg at 25 mg per kg?", "500 mg", "The answer is: 500 mg", "The answer is: 500 g"],
  ["Which river flows through Cairo?", "the Nile", "The answer is: the Nile", "The answer is: the Congo"],
  ["Which is a fruit?\n(A) oak\n(B) pear\n(C) slate", "B", "The answer is: B", "The answer is: A"],
  ["Alice is 30 and Bob is 25. Find the younger person.", "Bob", "30 > 25.\nThe answer is: Bob", "The answer is: Bob"],
];
const TYPED = [
  ["Extract: Ann paid 12 euros.", '{"name":"Ann","paid":12}', '{"name":"Ann","paid":12}', '{"name":"Ann","paid":21}'],
  ["Extract: Bo paid 5 euros.", '{"name":"Bo","paid":5}', '{"paid":5,"name":"Bo"}', '{"name":"Bo"}'],
];
const schema = {
  type: "object",
  properties: { name: { type: "string" }, paid: { type: "integer" } },
  required: ["name", "paid"],
};

const rowsOf = (table) => table.map(([question, answer], index) => ({ id: `q${index}`, question, answer }));

export const RELEASED_RUNS = {
  mixed: {
    rows: rowsOf(MIXED),
    options: { strategies: ["cons@4", "auto", "greedy", "cons@3:temperature=1"], maxTokens: 40, shuffles: 4 },
  },
  schema: { rows: rowsOf(TYPED), options: { strategies: ["cons@4", "auto@8", "greedy"], schema, shuffles: 4 } },
  capped: {
    rows: rowsOf([...MIXED.slice(1, 3), MIXED[5]]),
    options: { strategies: ["cons@8", "auto"], maxTotalTokens: 2000 },
  },
  usual: { rows: rowsOf(MIXED.slice(3, 5)), options: {} },
};

export function releasedScript() {
  const counts = new Map();
  return ({ messages, text }) => {
    if (text.endsWith("is:")) return " 41";
    const [question, , usual, odd] = [...MIXED, ...TYPED].find(([asked]) =>
      messages.some(({ content }) => content.includes(asked)),
    );
    counts.set(question, (counts.get(question) ?? 0) + 1);
    return counts.get(question) % 8 === 0 ? odd : usual;
  };
}
