import { describe, expect, it } from "vitest";
import { extractAnswer } from "./extract.js";

const r = String.raw;

function extracts(format, cases) {
  it.each(cases)("%j gives %j", (reply, expected) => {
    expect(extractAnswer(reply, format)).toBe(expected);
  });
}

describe("a number", () => {
  extracts({ type: "number" }, [
    ["The answer is: 1,250.00.", "1250"],
    ["The answer is: 42 - 17 = 25 dollars", "25 dollars"],
    ["The answer is: $42 - $17 = $25", "$25"],
    ["The answer is: 5 pens + 3 pens = 8 pens", "8 pens"],
    ["The answer is: 4 x 7 = 28", "28"],
    ["The answer is: 25 (42 - 17 = 25)", "25"],
    ["The answer is 25, because 25 + 17 = 42.", "25"],
    ["The answer is: 6 boxes of 12 eggs", "6 boxes of 12 eggs"],
    ["The answer is: Tom keeps 9 cards.", "9 cards"],
    ["The answer is: -4.50", "-4.5"],
    ["The answer is:\n\n31", "31"],
    ["The answer is: twenty-one", "21"],
    ["The answer is: 12.5%", "12.5%"],
    ["The answer is: 1.2 million", "1200000"],
    ["The answer is: 2 1/2", "5/2"],
    ["The answer is: 9\n\nQuestion: Ann has 4 hats.", "9"],
    ["3 + 4 = 7\nThe answer is: X", "7"],
    ["**Final Answer:** 88\nThat took 3 steps.", "88"],
    ["Final answer: after 3 days the total is 60.", "60"],
    ["Answer: First take the 3 bags.\nEach holds 4, so there are 12.", "12"],
    ["#### 1. Add them\n2 + 3 = 5", "5"],
    ["2 + 3 = 5\n#### 5", "5"],
    ["9 * 2 = <<9*2=18>>18\nA: 18", "18"],
    ["<answer>14</answer> after 2 tries", "14"],
    [r`So \(\boxed{\frac{3}{4}}\) of the 8 remain.`, "3/4"],
    [r`First \boxed{2}. Final answer: 6.`, "6"],
    [r`It is \boxed{6}. The final answer is checked against all 3 rules.`, "6"],
    ["He earns **$25** on the 14 loaves.", "$25"],
    ["It costs $5 now and $7 later.", "$7 later"],
    ["The rug covers 8.5m².", "8.5m²"],
    ["She has a 10-year plan.", "10-year plan"],
    ["The total is 40!", "40"],
    ["Le prix est 3,75 euros.", "3,75 euros"],
    ["There are seven left.", "7"],
    ["The answer is, therefore, 7.", "7"],
    ["The answer is not 5 but 6.", "6"],
    ["The answer is 42 and I am sure.", "42"],
    ["The answer is 42 as shown in step 3.", "42"],
    ["The answer is 5, with a remainder of 2.", "5, with a remainder of 2"],
    ["The answer is two point five.", "2.5"],
    ["The answer is: Battle of Cambrai (1918)", "Battle of Cambrai (1918)"],
    ["The answer is: The shop returned 6, so there are 6 + 68 = 74.", "74"],
    ["The answer is: Bob, because 25 < 30.", "Bob"],
    ["I do not know.", null],
    ["", null],
  ]);
});

describe("maths", () => {
  extracts({ type: "math" }, [
    [r`First \boxed{1}, but really $\boxed{\frac{a}{b^{2}}}$.`, r`\frac{a}{b^{2}}`],
    [r`\boxed{\{1,2\}}`, r`\{1,2\}`],
    [r`\(\boxed{3}\), \(\boxed{5}\) and \(\boxed{8}\)`, "3, 5, 8"],
    [r`$x=\boxed{3}$ or $x=\boxed{5}$`, "3 or 5"],
    [r`Put it in \boxed{}. $\boxed 7$`, "7"],
    [r`$\boxed{2x+1$ is it`, "2x+1"],
    [r`The final answer is $\sqrt{5}$. I checked 2 ways.`, r`\sqrt{5}`],
    ["The answer is:\n\\[\nx^2 - 1\n\\]", "x^2 - 1"],
    ["The answer is: (x + 1)(x - 1)", "(x + 1)(x - 1)"],
    ["The answer is: **2pi**", "2pi"],
    ["The answer is: no solution", "no solution"],
    [r`So the sum is $n^2$ for every $n$.`, "n^2"],
    ["The roots are 2, 3 and 5.", "2, 3, 5"],
    ["Thus we need x >= 3 here.", "x >= 3"],
    ["The slope is cos(x).", "cos(x)"],
    ["If $x > 5,$ it is positive, so the solution is $x = 7$.", "x = 7"],
    ["No idea.", null],
  ]);
});

describe("a lettered choice", () => {
  const options = { A: "a frog", B: "blue whale", C: "whale", D: "12" };
  extracts({ type: "choice", choices: ["A", "B", "C", "D"], options }, [
    ["The answer is: B", "B"],
    ["The answer is: (d)", "D"],
    ["The answer is **C) whale**.", "C"],
    ["The answer is A because B is too big.", "A"],
    ["The answer is a blue whale.", "B"],
    ["The answer is: A whale", "C"],
    ["The answer is: 12", "D"],
    ["The correct option is D.", "D"],
    [r`\boxed{\textbf{(B)}}`, "B"],
    ["B. It is the largest of them.", "B"],
    ["A) too small\nB) too big\nSo C fits.", "C"],
    ["A mammal is needed. I would go with the blue whale.", "B"],
    ["It is C, not A.", "C"],
    ["The answer is A or B.", null],
    ["A) a frog\nB) blue whale", null],
    ["A tricky question.", null],
    ["The answer is: F", null],
  ]);
});

describe("a labelled choice", () => {
  extracts({ type: "choice", choices: ["positive", "negative", "very negative"] }, [
    ["The answer is: Positive.", "positive"],
    ["The review is very negative.", "very negative"],
    ["It is not positive but negative.", "negative"],
    ["Negative. The writer sees nothing positive.", "negative"],
    ["It is mixed.", null],
    ["The answer is: non-negative", null],
    ["I would not call this positive.", null],
    ["It is far from positive.", null],
    ["It is unlikely to be positive.", null],
    ["Not positive, so negative.", "negative"],
    ["It starts out positive.\nThe answer is: mixed", null],
  ]);
});

describe("text", () => {
  extracts({ type: "text" }, [
    ["It lies on the Seine.\nThe answer is: Paris.", "Paris"],
    ['Answer: "J. R. R. Tolkien"', "J. R. R. Tolkien"],
    ["The answer is: The capital of France is Paris.", "Paris"],
    ["The answer is: Gone Is the Day", "Gone Is the Day"],
    ["Paris is the capital of France.", "Paris"],
    ["Emma was written by Jane Austen.", "Jane Austen"],
    ["Most people credit **Ada Lovelace** with it.", "Ada Lovelace"],
    ["No, whales are mammals.", "No"],
    [r`\boxed{\text{Oslo}}`, "Oslo"],
    ["There are many views on this matter. ".repeat(12), null],
    ["The answer is:", null],
    ["The answer is: Yahoo! Japan", "Yahoo! Japan"],
    ["Alice is taller.", "Alice is taller"],
    ["Thanks for waiting! It is cancelled.", "Thanks for waiting! It is cancelled"],
    ["Sure! The capital is Paris.", "Paris"],
    ["The answer is: Washington, D.C.", "Washington, D.C."],
    ["The answer is: not enough information", "not enough information"],
    ["The answer is: Paris. This answer is correct.", "Paris"],
    ["The answer is:\n- red\n- green", "red, green"],
  ]);
});

describe("code", () => {
  extracts({ type: "code" }, [
    ["```js\nold();\n```\nBetter:\n```python\n    return 1\n```\nDone.", "    return 1"],
    ["````md\n```\ninner\n```\n````", "```\ninner\n```"],
    ["```python\ndef f():\n  pass", "def f():\n  pass"],
    ["def f():\n  return 2\n", "def f():\n  return 2"],
    ["```py\ndef f(): 1\n```\n```py\ndef test_f(): f()\n```\n```\n1\n```", "def f(): 1"],
    ["```py\ndef g(): 1\n```\nThen:\n```py\ndef f(): g()\n```", "def g(): 1\n\ndef f(): g()"],
    ["```sh\nnpm i x\n```\n```js\nconst f = (a) => a;\n```\n```js\nconst r = f(1);\n```", "const f = (a) => a;"],
    ["Sorry, I cannot.", null],
  ]);
});

describe("JSON", () => {
  extracts({ type: "json" }, [
    ['First {"a": 1}, then {"a": {"b": "}"}} it is.', '{"a": {"b": "}"}}'],
    ['```json\n{"a": 1}\n```\nSee [1].', '{"a": 1}'],
    ["On [0, 1) we get [3, 4].", "[3, 4]"],
    ['{"a": {"b": 1}, "c": ', null],
    ["The answer is: true", "true"],
    ["null", "null"],
    ["No data.", null],
  ]);
});

describe("a free reply", () => {
  extracts({ type: "free" }, [
    ["  The answer is 4.\n", "The answer is 4."],
    [" \n", null],
  ]);
});
