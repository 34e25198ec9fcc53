import { describe, expect, it } from "vitest";
import { answerKey } from "./equivalence.js";

const r = String.raw;
const mathKey = (answer) => answerKey(answer, { type: "math" });

// Every spelling in a group votes with the others, and with no other group.
const GROUPS = {
  "a half": [
    "1/2",
    "0.5",
    ".50",
    r`\frac12`,
    r`\dfrac{2}{4}`,
    r`\tfrac 1 2`,
    r`{1\over 2}`,
    "½",
    "one half",
    "2^{-1}",
    r`\sin 30^\circ`,
    r`\cos\frac{\pi}{3}`,
    "1:2",
  ],
  "a third": ["1/3", "0.333333", "0.3333333333", r`0.\overline{3}`, r`x = \frac13 \approx 0.33`],
  "a short decimal": ["0.33", r`\frac{33}{100}`],
  zero: ["0", "-0", "0.00", r`\sin\pi`, r`\sqrt2^2-2`, "x-x", r`e^{i\pi}+1`],
  one: ["1", r`\sin^2 t+\cos^2 t`, r`\ln e`, "0!", r`\lfloor\sqrt3\rfloor`],
  thousands: [
    "4250",
    "4,250",
    r`4,\!250`,
    "4{,}250",
    r`4\,250`,
    "4 250",
    "4,250.00",
    "4.25e3",
    r`4.25\times10^3`,
    "four thousand two hundred and fifty",
  ],
  millions: ["2500000", "2.5 million", r`2.5\text{ million}`],
  areas: [r`17\text{ cm}^2`, "17cm²", "17 square centimetres", "1700 mm^2", r`\frac{34}{2}\text{ cm}^{2}`],
  speeds: [r`18\frac{\text{km}}{\text{h}}`, "18 km/h", "18 kilometers per hour", r`5\,\mathrm{m/s}`],
  dollars: [r`\$17`, "$17.00", "17 dollars", "USD 17", "1700 cents", r`x = \$17`, r`\$\frac{34}{2}`],
  "things counted": ["17 apples", r`17\text{ apples}`, "seventeen apples"],
  percentages: [r`17\%`, "17 percent"],
  "a list": ["7, 2", "7 and 2", "7; 2", "7,2"],
  "the list reversed": ["2, 7"],
  "whole numbers": [
    "17",
    "017",
    "<17>",
    r`\textbf{(D) }17`,
    r`\text{17}`,
    r`17^\circ`,
    "17°",
    "17 degrees",
    "**17**",
    "seventeen",
    "k = 17",
    "17 = k",
    "20 - 3 = 17",
    r`17^{\text{th}}`,
  ],
  "mixed numbers": [r`3\frac{1}{4}`, r`3\frac14`, "3 1/4", "3¼", "13/4", "3.25"],
  "negative mixed numbers": [r`-3\frac{1}{4}`, "−3.25"],
  roots: [r`2\sqrt{3}`, r`\sqrt{12}`, r`2\sqrt3`, "2√3", "2*sqrt(3)", r`\frac{6}{\sqrt3}`, "12^(1/2)", "12**0.5"],
  "odd roots": ["-3", r`\sqrt[3]{-27}`, r`\log_2\frac18`],
  "plain-text maths": ["pi/2", "π/2", r`\frac{\pi}{2}`, r`\frac\pi2`, r`\sin^{-1}(1)`],
  counting: ["120", "5!", r`\binom{10}{3}`, r`{10 \choose 7}`],
  polynomials: ["(x+1)^2", "x^2+2x+1", "1 + 2x + x²", "f(x) = (1+x)(x+1)"],
  "another variable": ["(y+1)^2"],
  products: ["abc", "cab", r`a\cdot b\times c`],
  "symbolic binomials": [r`\binom{n}{2}`, r`\frac{n(n-1)}{2}`, r`\frac{n!}{2(n-2)!}`],
  "positive variables": [r`\sqrt{a^2b}`, r`a\sqrt{b}`],
  logarithms: [r`\ln(ab)`, r`\ln a+\ln b`],
  "a variable": ["x"],
  "its absolute value": ["|x|", r`\left|-x\right|`, "abs(x)"],
  "complex numbers": ["3+4i", "4i + 3", "(2+i)^2", r`3+\sqrt{-16}`],
  sets: [r`\{2, 7\}`, r`7 \text{ or } 2`, "x=2 or x=7", "x_1=7, x_2=2", r`\{2\}\cup\{7\}`],
  points: [
    "(2,7)",
    r`\left(2, \frac{14}{2}\right)`,
    "x=2, y=7",
    "y=7, x=2",
    "(a,b)=(2,7)",
    r`\begin{pmatrix}2\\7\end{pmatrix}`,
  ],
  "a reversed point": ["(7,2)"],
  "a half-open interval": ["[2,7)", r`2\le x<7`, "7 > x ≥ 2", r`x\in[2,7)`, r`\{x \mid 2 \le x < 7\}`],
  "a closed interval": ["[2,7]", r`|2x-9|\le5`],
  "an interval that looks like thousands": ["[15,240]", "[15, 240]"],
  rays: ["x<4", "4>x", "-2x>-8", r`(-\infty,4)`, "(-∞, 4)"],
  unions: [r`(-\infty,1)\cup(3,\infty)`, r`(3,+\infty)\cup(-\infty,1)`, "x<1 or x>3", "|x-2|>1"],
  "all but a point": [r`x\ne4`, r`\mathbb{R}\setminus\{4\}`, r`(-\infty,4)\cup(4,\infty)`],
  "a large binomial": [r`\binom{900}{400}`, r`\frac{900!}{400!\,500!}`],
  "plus-minus": [r`2\pm\sqrt5`, r`2-\sqrt5 \text{ or } 2+\sqrt5`, r`x=\frac{4\pm\sqrt{20}}{2}`],
  "one branch of it": [r`2+\sqrt5`],
  matrices: [
    r`\begin{pmatrix}1&2\\3&4\end{pmatrix}`,
    r`\left[\begin{array}{rr}1&2\\3&4\\\end{array}\right]`,
    r`\frac12\begin{bmatrix}2&4\\6&8\end{bmatrix}`,
    r`\begin{pmatrix}0&1\\1&0\end{pmatrix}\begin{pmatrix}3&4\\1&2\end{pmatrix}`,
  ],
  "its transpose": [r`\begin{pmatrix}1&3\\2&4\end{pmatrix}`],
  equations: ["y=3x-5", "3x-y=5", "6x-2y-10=0", "5+y=3x", "3x-5"],
  circles: ["x^2+y^2=4", "8-2y^2=2x^2"],
  "inequalities in two unknowns": ["a+b>2", "2<b+a", "4-2a<2b"],
  "clock times": ["3:45 pm", "3:45 P.M.", r`3:45\text{ p.m.}`, "15:45"],
  "the morning": ["3:45 am", "03:45"],
  "a time with the same ratio": ["1:15"],
  words: [r`\text{East}`, "east", r`\textbf{east}`],
  "an anagram": ["seat"],
  "a tiny value": ["2^{-70}", r`\frac{1}{2^{70}}`],
  "another tiny value": ["2^{-71}"],
  "a huge value": ["1500!", r`1500\cdot1499!`],
  "its neighbour": ["1500!+1"],
  "a value past the limits": ["9^{9^{9}}"],
  "another past the limits": ["9^{9^{8}}"],
  "an unknown command": [r`\mystery{17}`, r`\mystery {17}`],
  "division by zero": ["1/0"],
};

describe("the key of a mathematical answer", () => {
  it.each(Object.entries(GROUPS))("joins %s", (_, spellings) => {
    expect(spellings.filter((spelling) => mathKey(spelling) !== mathKey(spellings[0]))).toEqual([]);
  });

  it("keeps different values apart", () => {
    const keys = Object.values(GROUPS).map(([first]) => mathKey(first));
    expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
  });
});

describe("the keys of other answers", () => {
  it.each([
    ["text", "The Eiffel Tower.", "eiffel tower", true],
    ["text", "São Paulo", "SÃO PAULO", true],
    ["text", "año", "ano", false],
    ["text", "U.S.A.", "USA", true],
    ["text", "eight", "8", true],
    ["text", "2.5", "25", false],
    ["text", "-4", "4", false],
    ["text", "C++", "C", false],
    ["text", "Vitamin A", "Vitamin", false],
    ["text", "東京", "京都", false],
    ["choice", "(b)", "B", true],
    ["choice", "A", "B", false],
    ["json", '{"a": 1, "b": [2.0]}', '{"b":[2],"a":1}', true],
    ["json", "[1,2]", "[2,1]", false],
    ["json", "[90071992547409921]", "[90071992547409922]", false],
    ["code", "if a:\n  b()  \n\n", "if a:\r\n  b()", true],
    ["code", "if a:\n  b()", "if a:\nb()", false],
    ["free", " Hello  there\n", "Hello there", true],
  ])("%s: %j and %j vote together: %s", (type, a, b, together) => {
    expect(answerKey(a, { type }) === answerKey(b, { type })).toBe(together);
  });
});
