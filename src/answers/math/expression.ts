import {
  absolute,
  binomial,
  ceiling,
  FUNCTIONS,
  factorial,
  floor,
  logarithmTo,
  root,
  TRIGONOMETRIC,
} from "./functions.js";
import { combine, constant, map, type Quantity, relevantSamples, variable } from "./quantity.js";
import { add, decimal, divide, fraction, isDefined, multiply, negate, power, real, subtract } from "./scalar.js";
import { isLetter, isNumber, type MathToken, type MathTokens } from "./tokens.js";

const MAX_DEPTH = 60;
const CONSTANTS = new Map([
  ["\\pi", real(Math.PI)],
  ["e", real(Math.E)],
  ["i", { re: 0, im: 1 }],
]);
const CLOSERS = new Map(Object.entries({ "(": ")", "[": "]", "{": "}" }));
const OPERAND_COMMANDS = ["\\pi", "\\frac", "\\sqrt", "\\binom", "\\lfloor", "\\lceil", "\\sum", "\\prod"];

class NotAFormula extends Error {}

/** The value of a formula, or undefined unless every token was understood and the result is a number. */
export function evaluateExpression(tokens: MathTokens): Quantity | undefined {
  try {
    const quantity = new Evaluator(tokens).whole();
    return relevantSamples(quantity).slice(0, 2).some(isDefined) ? quantity : undefined;
  } catch (error) {
    if (error instanceof NotAFormula) return undefined;
    throw error;
  }
}

/** Recursive descent that computes as it reads, at all the sample points at once. */
class Evaluator {
  /** Last token first, so that reading is a pop. */
  private readonly rest: MathToken[];
  private depth = 0;
  private insideBars = false;
  private insideTrigonometry = false;

  constructor(tokens: MathTokens) {
    this.rest = tokens.toReversed();
  }

  whole(): Quantity {
    const value = this.sum();
    if (this.rest.length > 0) throw new NotAFormula();
    return value;
  }

  private sum(): Quantity {
    let value = this.term();
    for (;;) {
      if (this.take("+")) value = combine(value, this.term(), add);
      else if (this.take("-")) value = combine(value, this.term(), subtract);
      else return value;
    }
  }

  private term(): Quantity {
    let value = this.factor();
    for (;;) {
      if (this.take("/")) value = combine(value, this.factor(), divide);
      else if (this.take("*") || this.atOperand() || this.atFunction()) value = combine(value, this.factor(), multiply);
      else return value;
    }
  }

  private factor(): Quantity {
    return this.nested(() => {
      if (this.take("-")) return map(this.factor(), negate);
      if (this.take("+")) return this.factor();
      let value = this.operand();
      for (;;) {
        // A double factorial is not the factorial of a factorial.
        if (this.peek() === "!" && this.peek(1) !== "!" && this.take("!")) value = map(value, factorial);
        else if (this.take("^")) value = combine(value, this.exponent(), power);
        else if (this.take("%")) value = map(value, (part) => divide(part, fraction(100)));
        else if (!this.take("°")) return value;
        else if (this.insideTrigonometry) value = map(value, (angle) => multiply(angle, real(Math.PI / 180)));
      }
    });
  }

  private exponent(): Quantity {
    return this.nested(() => {
      if (this.take("-")) return map(this.exponent(), negate);
      const value = isNumber(this.peek()) ? constant(decimal(this.next())) : this.operand();
      return this.take("^") ? combine(value, this.exponent(), power) : value;
    });
  }

  private operand(): Quantity {
    return this.nested(() => {
      const token = this.next();
      const closer = CLOSERS.get(token);
      if (closer) return this.group(closer);
      if (isNumber(token)) return this.number(token);
      if (token === "\\frac") return combine(this.argument(), this.argument(), divide);
      if (token === "\\binom") return combine(this.argument(), this.argument(), binomial);
      if (token === "\\lfloor") return map(this.group("\\rfloor"), floor);
      if (token === "\\lceil") return map(this.group("\\rceil"), ceiling);
      if (token === "|") return { ...map(this.group("|"), absolute), signed: true };
      if (token === "\\sum" || token === "\\prod") return this.series(token);
      if (token === "\\sqrt") {
        const degree = this.take("[") ? this.group("]") : constant(fraction(2));
        return combine(this.operand(), degree, root);
      }
      return isLetter(token) || token === "\\pi" ? this.symbol(token) : this.call(token.slice(1));
    });
  }

  private group(closer: MathToken): Quantity {
    const outer = this.insideBars;
    this.insideBars = closer === "|";
    let value = this.sum();
    if (this.take("\\over")) value = combine(value, this.sum(), divide);
    else if (this.take("\\choose")) value = combine(value, this.sum(), binomial);
    if (!this.take(closer)) throw new NotAFormula();
    this.insideBars = outer;
    return value;
  }

  /** Without braces a LaTeX argument is one character: \frac12. */
  private argument(): Quantity {
    if (!isNumber(this.peek())) return this.operand();
    const digits = this.next();
    if (!/^\d+$/.test(digits)) throw new NotAFormula();
    if (digits.length > 1) this.rest.push(digits.slice(1));
    return constant(decimal(digits.charAt(0)));
  }

  private number(digits: string): Quantity {
    if (isNumber(this.peek())) throw new NotAFormula();
    const ahead = this.rest.slice(-7).reverse().join(" ");
    const part = /^\\frac (?:\{ (\d+) \}|(\d)) ?(?:\{ (\d+) \}|(\d))/.exec(ahead);
    const isMixed = part && !digits.includes(".") && Number(part[1] ?? part[2]) < Number(part[3] ?? part[4]);
    return isMixed ? combine(constant(decimal(digits)), this.operand(), add) : constant(decimal(digits));
  }

  private symbol(letter: MathToken): Quantity {
    let name = letter;
    if (this.take("_")) name += `_${this.subscript()}`;
    while (this.take("'")) name += "'";
    const known = CONSTANTS.get(name);
    if (known) return constant(known);
    const isFunction = /^[fg]'*$/.test(name) && this.take("(");
    return isFunction ? unknownFunction(name, [this.group(")")]) : variable(name);
  }

  private subscript(): string {
    if (!this.take("{")) return this.next();
    let text = "";
    for (let open = 1; ; ) {
      const token = this.next();
      open += Number(token === "{") - Number(token === "}");
      if (open === 0) return text;
      text += token;
    }
  }

  /** A sum or product is not worked out; it equals another with the same bounds and the same term. */
  private series(name: MathToken): Quantity {
    const start = this.take("_") ? this.subscript() : "";
    const end = this.take("^") ? this.exponent() : variable("no end");
    return unknownFunction(name + start, [end, this.term()]);
  }

  private call(name: string): Quantity {
    const base = name === "log" && this.take("_") ? this.argument() : undefined;
    const isInverse = this.rest.slice(-5).reverse().join("") === "^{-1}";
    const exponent = this.take("^") ? this.exponent() : undefined;
    const apply = FUNCTIONS.get(isInverse ? `arc${name}` : name);
    if (!apply) throw new NotAFormula();

    const outer = this.insideTrigonometry;
    this.insideTrigonometry = TRIGONOMETRIC.has(name);
    const isBracketed = this.peek() === "(";
    let input = isBracketed ? this.operand() : this.factor();
    while (!isBracketed && this.atOperand()) input = combine(input, this.factor(), multiply);
    this.insideTrigonometry = outer;

    const value = base ? combine(base, input, logarithmTo) : map(input, apply);
    if (name === "abs") return { ...value, signed: true };
    return exponent && !isInverse ? combine(value, exponent, power) : value;
  }

  private atOperand(): boolean {
    const token = this.peek() ?? "";
    if (token === "|") return !this.insideBars;
    return isNumber(token) || isLetter(token) || CLOSERS.has(token) || OPERAND_COMMANDS.includes(token);
  }

  private atFunction(): boolean {
    const token = this.peek() ?? "";
    return token.startsWith("\\") && FUNCTIONS.has(token.slice(1));
  }

  private nested(read: () => Quantity): Quantity {
    if (++this.depth > MAX_DEPTH) throw new NotAFormula();
    const value = read();
    this.depth--;
    return value;
  }

  private peek(ahead = 0): MathToken | undefined {
    return this.rest.at(-1 - ahead);
  }

  private next(): MathToken {
    const token = this.rest.pop();
    if (token === undefined) throw new NotAFormula();
    return token;
  }

  private take(token: MathToken): boolean {
    return this.peek() === token && this.rest.pop() !== undefined;
  }
}

/** Stands in for a function with no definition: it varies with its name and inputs, and obeys no identity. */
function unknownFunction(name: string, inputs: readonly Quantity[]): Quantity {
  return inputs.reduce(
    (value, input) => combine(value, input, (a, b) => add(a, power(add(multiply(a, a), b), fraction(1, 3)))),
    variable(`${name}()`),
  );
}
