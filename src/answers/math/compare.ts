import { valueKey } from "./key.js";
import { areIdentical, constant, constantOf, map, type Quantity } from "./quantity.js";
import { roundingTolerance } from "./rounding.js";
import { divide, fraction, magnitude, multiply, subtract } from "./scalar.js";
import {
  type Amount,
  type Assignment,
  hourOfDay,
  type Link,
  type Relation,
  type TimeOfDay,
  type Tuple,
  type Unit,
  type Value,
} from "./value.js";

/** Whether an answer earns the mark for a gold answer. Unlike a vote's key, this is not symmetric or transitive. */
export function matchesGold(answer: Value, gold: Value): boolean {
  if (gold.kind === "assignment") return matchesAssignment(answer, gold);
  if (answer.kind === "assignment") {
    return matchesGold(gold.kind === "relation" ? (answer.equation ?? answer.value) : answer.value, gold);
  }
  switch (gold.kind) {
    case "amount":
      if (answer.kind === "clock") return isRatio(answer, gold);
      // "a + b = 18" states 18, but a gold equation is never reduced to its right side.
      if (answer.kind === "relation") return answer.result !== undefined && matchesGold(answer.result, gold);
      return answer.kind === "amount" && amountsMatch(answer, gold);
    case "clock":
      return answer.kind === "clock" ? clocksMatch(answer, gold) : answer.kind === "amount" && isRatio(gold, answer);
    case "day":
      return (
        answer.kind === "day" && valueKey({ ...answer, weekday: gold.weekday && answer.weekday }) === valueKey(gold)
      );
    case "relation":
      return matchesRelation(answer, gold);
    case "tuple":
      return matchesTuple(answer, gold);
    case "matrix":
      if (answer.kind !== "matrix") return answer.kind === "tuple" && matchesTuple(gold, answer);
      return inOrder(answer.rows, gold.rows, (row, goldRow) => inOrder(row, goldRow, amountsMatch));
    case "union":
      return answer.kind === "union" && inAnyOrder(answer.items, gold.items, matchesGold);
    case "list":
    case "set":
      if (answer.kind === "tuple") return gold.kind === "list" && matchesTuple(gold, answer);
      if (gold.isOrdered) return answer.kind === "list" && inOrder(answer.items, gold.items, matchesGold);
      if (answer.kind === "union" && !gold.items.some((item) => item.kind === "relation")) return false;
      return "items" in answer && inAnyOrder(answer.items, gold.items, matchesGold);
    case "verbatim":
      return answer.kind === "verbatim" && answer.text === gold.text;
  }
}

function matchesAssignment(answer: Value, gold: Assignment): boolean {
  const equation = answer.kind === "assignment" ? answer.equation : answer;
  if (gold.equation && equation?.kind === "relation" && matchesRelation(equation, gold.equation)) return true;
  if (answer.kind !== "assignment") return answer.kind !== "relation" && matchesGold(answer, gold.value);
  // The lines x = 5 and y = 5 differ, but longer labels vary too much to be held against an answer.
  const namesClash =
    answer.name.length === 1 && gold.name.length === 1 && answer.name.toLowerCase() !== gold.name.toLowerCase();
  return !namesClash && matchesGold(answer.value, gold.value);
}

/** A gold inequality accepts its interval. The reverse would reward repeating the question. */
function matchesRelation(answer: Value, gold: Relation): boolean {
  if (answer.kind === "relation") return inAnyOrder(answer.links, gold.links, linksMatch);
  return gold.solution !== undefined && matchesGold(answer, gold.solution);
}

function linksMatch(a: Link, b: Link): boolean {
  return a.operator === b.operator && areIdentical(a.difference, b.difference);
}

function matchesTuple(answer: Value, gold: Tuple): boolean {
  if (answer.kind === "tuple") {
    const order = gold.names?.map((name) => answer.names?.indexOf(name) ?? -1);
    const byName = order && !order.includes(-1) && answer.items.length === order.length;
    const items = byName ? order.flatMap((index) => answer.items[index] ?? []) : answer.items;
    return answer.brackets === gold.brackets && inOrder(items, gold.items, matchesGold);
  }
  if (gold.brackets !== "()") return false;
  if (answer.kind === "list") return inOrder(answer.items, gold.items, matchesGold);
  const isVector = answer.kind === "matrix" && (answer.rows.length === 1 || answer.rows[0]?.length === 1);
  return isVector && inOrder<Value>(answer.rows.flat(), gold.items, matchesGold);
}

function amountsMatch(a: Amount, b: Amount): boolean {
  if (a.base && b.base && a.base !== b.base) return false;
  if (a.unit && b.unit) return unitsMatch(a.unit, b.unit) && valuesMatch(converted(a, b.unit), converted(b, b.unit));
  // One side may leave its unit unsaid.
  if (a.isCompound || b.isCompound || (a.unit && b.percent) || (b.unit && a.percent)) return false;
  if (valuesMatch(a, b)) return true;
  // Only a written percent sign allows the factor of 100.
  if (Boolean(a.percent) === Boolean(b.percent)) return false;
  const [percentage, other] = a.percent ? [a, b] : [b, a];
  return valuesMatch(amountOf(map(percentage.quantity, (value) => divide(value, fraction(100)))), other);
}

/** One may say more than the other: "18 eggs a day" for "18 eggs". */
function unitsMatch(a: Unit, b: Unit): boolean {
  const [left, right] = [a, b].map(({ words }) => (words ? `${words} ` : "")) as [string, string];
  const [shorter, longer] = left.length < right.length ? [left, right] : [right, left];
  return a.measures === b.measures && longer.startsWith(shorter) && !longer.startsWith(`${shorter}per `);
}

function converted(amount: Amount, to: Unit): Amount {
  const factor = divide(amount.unit?.size ?? to.size, to.size);
  return factor.re === 1 ? amount : amountOf(map(amount.quantity, (value) => multiply(value, factor)));
}

function valuesMatch(a: Amount, b: Amount): boolean {
  const [left, right] = [constantOf(a.quantity), constantOf(b.quantity)];
  if (!left || !right) return areIdentical(a.quantity, b.quantity);
  // Of two decimals of one length, neither is the other rounded.
  const areAlike = a.literal?.length === b.literal?.length;
  const tolerance = areAlike ? 0 : Math.max(roundingTolerance(a) ?? 0, roundingTolerance(b) ?? 0);
  return (
    areIdentical(constant(left), constant(right)) || (tolerance > 0 && magnitude(subtract(left, right)) <= tolerance)
  );
}

function clocksMatch(a: TimeOfDay, b: TimeOfDay): boolean {
  const hoursMatch = hourOfDay(a) === hourOfDay(b) || (a.hour === b.hour && !(a.meridiem && b.meridiem));
  const zonesMatch = !a.zone || !b.zone || a.zone === b.zone;
  return hoursMatch && zonesMatch && a.minute === b.minute && (a.second ?? 0) === (b.second ?? 0);
}

/** "7:32" may have been a ratio all along. */
function isRatio({ hour, minute, meridiem }: TimeOfDay, amount: Amount): boolean {
  return !meridiem && minute >= 10 && areIdentical(constant(fraction(hour, minute)), amount.quantity);
}

function amountOf(quantity: Quantity): Amount {
  return { kind: "amount", quantity };
}

function inOrder<T>(a: readonly T[], b: readonly T[], match: (a: T, b: T) => boolean): boolean {
  return a.length === b.length && a.every((item, index) => b[index] !== undefined && match(item, b[index]));
}

function inAnyOrder<T>(a: readonly T[], b: readonly T[], match: (a: T, b: T) => boolean): boolean {
  // Each pair is compared once; twice would double the work at every level of nesting.
  const table = a.map((item) => b.map((other) => match(item, other)));
  return table.every((row) => row.includes(true)) && b.every((_, column) => table.some((row) => row[column]));
}
