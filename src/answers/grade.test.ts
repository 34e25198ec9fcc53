import { describe, expect, it } from "vitest";
import { gradeResponse, isCorrect } from "./grade.js";

const r = String.raw;

describe("isCorrect", () => {
  it.each([
    ["six places", "0.428571", r`\frac37`],
    ["six places of an irrational", r`\sqrt7`, "2.645751"],
    ["floating-point noise", "0.7000000000000001", "0.7"],
    ["an unreduced fraction", "6/8", "3/4"],
    ["a percentage as a fraction", "0.35", r`35\%`],
    ["a percentage without its sign", "35", r`35\%`],
    ["a decimal comma", "6,25", "6.25"],
    ["an interval for a gold inequality", r`(3,\infty)`, "x>3"],
    ["a union for gold inequalities", r`(-\infty,0)\cup[2,\infty)`, r`t<0 \text{ or } t\ge2`],
    ["a union for an excluded point", r`(-\infty,6)\cup(6,\infty)`, r`x\neq6`],
    ["a flipped inequality", r`8\ge y`, r`y\le8`],
    ["a value for an assignment", "4x-1", "y=4x-1"],
    ["a rearranged equation", r`\frac{x^2}{9}+y^2=1`, "x^2+9y^2=9"],
    ["the result of an equation", "a+b=14", "14"],
    ["a ratio with labels", "3:14", "AD:DB=3:14"],
    ["a ratio as a fraction", r`\frac{3}{14}`, "3:14"],
    ["a list for named values", "6, 9", "a=6, b=9"],
    ["groups of named values", "(4,1),(2,3)", "m=2,n=3; m=4,n=1"],
    ["a point for a vector", "(1,0,2)", r`\begin{pmatrix}1\\0\\2\end{pmatrix}`],
    ["rounded cells", r`\begin{pmatrix}0.142857&1\end{pmatrix}`, r`\begin{pmatrix}1/7&1\end{pmatrix}`],
    ["a time without its half of the day", "7:15", "7:15 p.m."],
    ["a numeral without its base", "314", "314_6"],
    ["a root of a square for an absolute value", r`\sqrt{t^2}`, "|t|"],
    ["forms equal for positive variables", r`\frac{\sqrt a}{\sqrt b}`, r`\sqrt{a/b}`],
    ["a sum with its factors swapped", r`\sum_{j=1}^{m} b_j a_j`, r`\sum_{j=1}^m a_j b_j`],
    ["a number in a text command", r`\text{64}`, "64"],
  ])("accepts %s", (_, answer, gold) => {
    expect(isCorrect(answer, gold)).toBe(true);
  });

  it.each([
    ["too few places", "0.4286", r`\frac37`],
    ["a hundred times the gold", "700", "7"],
    ["a hundredth of the gold", "0.07", "7"],
    ["a hundredth of a percentage", r`0.35\%`, r`35\%`],
    ["a neighbouring large integer", "300001", "300000"],
    ["a neighbour beyond double precision", "10^{30}+1", "10^{30}"],
    ["unequal tiny powers", "3^{-80}", "3^{-81}"],
    ["unequal tiny decimals", "0.00000041", "0.00000042"],
    ["a tiny decimal for zero", "0.00000001", "0"],
    ["a value too small for a double for zero", r`\sqrt2\cdot10^{-900}`, "0"],
    ["the wrong end of an interval", "(1,5]", "(1,5)"],
    ["an inequality for a gold interval", "x>3", r`(3,\infty)`],
    ["a strict inequality for a weak one", "x>3", r`x\ge3`],
    ["a reversed inequality", "x<3", "x>3"],
    ["the right side of a gold equation", "6", "2a+b=6"],
    ["another line", "y=5", "x=5"],
    ["swapped named values", "a=9, b=6", "a=6, b=9"],
    ["part of a list", "1, 2", "1, 2, 5"],
    ["one sign of plus-minus", "9", r`\pm9`],
    ["another time", "2:00", "11:00"],
    ["the other half of the day", "7:15 am", "7:15 pm"],
    ["another base", "314_7", "314_6"],
    ["a variable for its absolute value", "t", "|t|"],
    ["a number inside an unreadable formula", r`\mystery{5}+3`, "3"],
    ["two unreadable formulas with one number", r`\oint_3 f`, r`\iint_3 g`],
    ["a word that is no unit", "5 squared", "5"],
    ["a double factorial for a repeated one", "3!!", "720"],
    ["nothing for nothing", "", ""],
  ])("rejects %s", (_, answer, gold) => {
    expect(isCorrect(answer, gold)).toBe(false);
  });
});

describe("gradeResponse", () => {
  it.each([
    ["So she has 42.", "42"],
    ["So she has 42.", "$42$"],
    ["So she has 42.", r`Adding gives $\boxed{42}$ in all 3 cases.`],
    ["So she has $1,042.", "521 * 2 = <<521*2=1042>>1042\n#### 1,042"],
    ["The answer is: 73", "073"],
    ["The answer is **42**.", "42"],
    ["The answer is: 40%", "0.4"],
    ["I pick (C).", r`\text{(C)}`],
    ["The answer is: c", "C"],
    ['The answer is "Marie Curie".', "Marie Curie"],
    ["Love is Blind", "Love is Blind"],
    ["The answer is: 4 July 1776", "4 July 1776"],
    [r`Hence $\boxed{\text{odd}}$.`, "odd"],
    [r`The roots are $\boxed{4}$ and $\boxed{-1}$.`, "$-1$ or $4$"],
    [r`\boxed{1, -2}`, "-2,1"],
    ["The answer is 2.5.", "2,5"],
    ["So the line is y = 2x - 7.", "2x-y=7"],
    ["They meet at (3, -8).", "(3,-8)"],
    ["The angle is pi/3.", r`\frac{\pi}{3}`],
    ["The answer is: 5:20 pm", r`\text{5:20 p.m.}`],
    ['Here: {"b": 2, "a": 1}', '{"a":1,"b":2}'],
    [r`<think>Maybe \boxed{3}.</think>It is 4.`, "4"],
    [r`Maybe \boxed{3}.</think>It is 4.`, "4"],
  ])("marks %j right against %j", (response, gold) => {
    expect(gradeResponse(response, gold).correct).toBe(true);
  });

  it.each([
    [r`\boxed{5\sqrt{3}}`, "5"],
    [r`\boxed{5\sqrt{3}}`, "3"],
    [r`The answer is $\mystery{8}$.`, "8"],
    ["So the line is y = 2x + 7.", "7"],
    ["So the line is y = 3x + 7.", "y=2x+7"],
    ["They meet at (3, 8).", "8"],
    ["The answer is 3 or 4.", "4"],
    ["The answer is 3 or 4.", "3"],
    ["Answer: 5\nNo, I slipped.\nAnswer: 6", "5"],
    ["It is a hard question.", "A"],
    ["The code is XK7B.", "7"],
    [r`<think>It is \boxed{4}`, "4"],
  ])("marks %j wrong against %j", (response, gold) => {
    expect(gradeResponse(response, gold).correct).toBe(false);
  });

  it("returns what it extracted", () => {
    expect(gradeResponse("The answer is: 7.50", "8")).toEqual({ extracted: "7.5", correct: false });
    expect(gradeResponse("I cannot tell.", "8")).toEqual({ extracted: null, correct: false });
  });

  it("follows a given format", () => {
    const format = { type: "choice", choices: ["A", "B"], options: { A: "iron", B: "tin" } };
    expect(gradeResponse("The answer is tin.", "B", format)).toEqual({ extracted: "B", correct: true });
    expect(gradeResponse("The answer is B.", "tin", format).correct).toBe(true);
  });
});
