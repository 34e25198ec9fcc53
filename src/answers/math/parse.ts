import { readAtom, verbatim } from "./atom.js";
import { isEnclosed, splitOutside } from "./brackets.js";
import { solveInequality } from "./inequality.js";
import { valueKey } from "./key.js";
import { MAX_MATH_LENGTH, normalizeMath } from "./normalize.js";
import { COMPARISONS, nameOf, readRelation, solveForY } from "./relation.js";
import { isLetter, type MathTokens, tokenize } from "./tokens.js";
import type { Value } from "./value.js";

const MAX_NESTING = 8;
const MAX_FREE_SIGNS = 2;
const SEPARATORS: MathTokens = [",", ";", "\\and", "\\or"];

/** Reads an answer. It never fails: what it does not understand comes back as verbatim text. */
export function parseMath(answer: string): Value {
  if (answer.length > MAX_MATH_LENGTH) return { kind: "verbatim", text: answer.replace(/\s+/g, " ").trim() };
  return readList(tokenize(normalizeMath(answer)), 0);
}

function readList(tokens: MathTokens, depth: number): Value {
  const items = readItems(tokens, depth);
  if (items.length === 0) return verbatim(tokens);
  // Alternatives, and the solutions for an unknown, have no order.
  const isSet =
    tokens.some((token) => ["\\or", "\\pm", "\\mp"].includes(token)) ||
    items.some((item) => item.kind === "assignment" || item.kind === "relation" || "names" in item);
  return isSet || items.length === 1 ? collect("list", items) : { kind: "list", items, isOrdered: true };
}

function readItems(tokens: MathTokens, depth: number): Value[] {
  const parts = splitOutside(tokens, SEPARATORS).parts.filter((part) => part.length > 0);
  const items = parts.flatMap((part) => expandSigns(part).map((variant) => readItem(variant, depth)));
  return groupAssignments(items);
}

/** A collection of one value, however often it is repeated, is that value. */
function collect(kind: "list" | "set", items: readonly Value[]): Value {
  const [first] = items;
  const isSingle = items.length === 1 || new Set(items.map(valueKey)).size === 1;
  return first && isSingle ? first : { kind, items };
}

/** Signs vary freely, as in "±1 ± i", unless a ∓ ties them together. Inside a set, its own items expand. */
function expandSigns(tokens: MathTokens): MathTokens[] {
  const count = tokens.filter((token) => token === "\\pm" || token === "\\mp").length;
  if (count === 0 || tokens.includes("\\{")) return [tokens];
  const areTied = tokens.includes("\\mp") || count > MAX_FREE_SIGNS;
  return Array.from({ length: areTied ? 2 : 2 ** count }, (_, choice) => {
    let seen = 0;
    return tokens.map((token) => {
      if (token !== "\\pm" && token !== "\\mp") return token;
      const isFlipped = ((choice >> (areTied ? 0 : seen++)) & 1) === 1;
      return isFlipped === (token === "\\pm") ? "-" : "+";
    });
  });
}

/** Turns "x = 1, y = 2" into one tuple, and starts another each time the names come round again. */
function groupAssignments(items: Value[]): Value[] {
  const assignments = items.filter((item) => item.kind === "assignment");
  const names = [...new Set(assignments.map(({ name }) => name))];
  const isCyclic = assignments.every(({ name }, index) => name === names[index % names.length]);
  // x_1 = 2, x_2 = 3 numbers the solutions for one unknown.
  const isOneUnknown = new Set(names.map((name) => name.replace(/_\d$/, ""))).size < 2;
  if (assignments.length < items.length || isOneUnknown || !isCyclic || items.length % names.length > 0) return items;
  return Array.from({ length: items.length / names.length }, (_, group) => {
    const members = assignments.slice(group * names.length, (group + 1) * names.length);
    return { kind: "tuple", brackets: "()", names, items: members.map(({ value }) => value) };
  });
}

function readItem(tokens: MathTokens, depth: number): Value {
  if (depth > MAX_NESTING) return verbatim(tokens);
  const { parts, found } = splitOutside(tokens, ["=", "\\approx", "\\in", ...COMPARISONS]);
  if (found.length === 0) return readTerm(tokens, depth);
  if (!found.some((operator) => COMPARISONS.includes(operator))) {
    return readEquation(parts, found, depth) ?? verbatim(tokens);
  }
  const isChain = !found.includes("\\approx") && !found.includes("\\in");
  const relation = isChain ? readRelation(parts, found) : undefined;
  return relation ? { ...relation, solution: solveInequality(parts, found) } : verbatim(tokens);
}

function readEquation(written: readonly MathTokens[], operators: MathTokens, depth: number): Value | undefined {
  // In "x = 1/3 ≈ 0.33" the exact form is the answer.
  const rounding = operators.findIndex((operator, index) => operator === "\\approx" && !nameOf(written[index] ?? []));
  const sides = rounding < 0 ? written : written.slice(0, rounding + 1);
  let [first = [], last = []] = [sides[0], sides.at(-1)];
  if (first.length === 0 || last.length === 0) return undefined;
  if (!nameOf(first) && last.length === 1 && isLetter(last[0])) [first, last] = [last, first];

  const value = readTerm(last, depth + 1);
  if (sides.length === 1) return value;
  const equation = readRelation([first, last], ["="]);
  const name = nameOf(first);
  const definesItself = first.length === 1 && last.includes(first[0] ?? "") && !last.includes("\\{");
  if (name && !definesItself) return { kind: "assignment", name, value, equation };
  if (equation && sides.length === 2) return { ...equation, result: value, curve: solveForY(first, last) };
  // What remains is working, such as "42 - 17 = 25", unless its left side is a formula that was not understood.
  return sides.length > 2 || readTerm(first, depth + 1).kind !== "verbatim" ? value : undefined;
}

function readTerm(tokens: MathTokens, depth: number): Value {
  const { parts } = splitOutside(tokens, ["\\cup"]);
  if (parts.length > 1) return readUnion(parts, depth + 1);
  if (/^\\mathbb\{R\}(?:\\setminus|-)\\\{[^,]*\\\}$/.test(tokens.join(""))) {
    return solveInequality([["x"], tokens.slice(3, -1)], ["\\ne"]) ?? verbatim(tokens);
  }
  return (isEnclosed(tokens) ? readBracketed(tokens, depth + 1) : undefined) ?? readAtom(tokens);
}

function readUnion(parts: readonly MathTokens[], depth: number): Value {
  const items = parts.map((part) => readItem(part, depth));
  const areFinite = items.every(
    ({ kind }, index) => parts[index]?.[0] === "\\{" && (kind === "set" || kind === "amount"),
  );
  if (!areFinite) return { kind: "union", items };
  return collect(
    "set",
    items.flatMap((item) => (item.kind === "set" ? item.items : item)),
  );
}

function readBracketed(tokens: MathTokens, depth: number): Value | undefined {
  const brackets = `${tokens[0]}${tokens.at(-1)}`;
  const inner = tokens.slice(1, -1);
  if (brackets === "{}")
    return inner.includes("\\over") || inner.includes("\\choose") ? undefined : readList(inner, depth);
  if (brackets === "\\{\\}") return readSetBuilder(inner, depth) ?? collect("set", readItems(inner, depth));
  if (/^\\begin ?\{cases/.test(brackets)) {
    return readList(
      inner.flatMap((token) => (token === "&" ? [] : token === "\\cr" ? "," : token)),
      depth,
    );
  }
  if (!/^[([][)\]]$/.test(brackets)) return undefined;
  const { parts } = splitOutside(inner, [",", ";"]);
  if (parts.length === 1) return brackets === "()" || brackets === "[]" ? readItem(inner, depth) : undefined;
  // Only a pair can be an interval, so only there does the kind of bracket matter.
  const items = parts.map((part) => readItem(part, depth));
  return { kind: "tuple", brackets: parts.length === 2 ? brackets : "()", items };
}

/** Reads "x | x > 1" as the interval it describes. */
function readSetBuilder(tokens: MathTokens, depth: number): Value | undefined {
  const bar = tokens.findIndex((token) => token === "|" || token === ":");
  if (!/^[a-z](?:\\in\\mathbb\{R\})?$/.test(tokens.slice(0, Math.max(bar, 0)).join(""))) return undefined;
  const condition = readList(tokens.slice(bar + 1), depth);
  return condition.kind === "relation" ? (condition.solution ?? condition) : condition;
}
