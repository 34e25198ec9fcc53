/** JSON strings with limits on their length, a pattern or a format. */
import { type Automaton, ruleFor } from "./automaton.js";
import { characterClass, either, type GrammarRules, literal, type Range } from "./gbnf.js";
import { type Pattern, parsePattern, Unsupported } from "./parse-pattern.js";

/** llama.cpp makes a rule for each repetition, and refuses 2,000. */
export const MAX_REPEATS = 1000;
const MAX_NFA_STATES = 3000;
/** A longer limit would multiply a pattern's states too far, and is left to the validator. */
const MAX_COUNTED = 100;

const DATE = String.raw`\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31|02-29)`;
const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)`;
const BYTE = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
export const FORMATS = new Map([
  ["date", `^${DATE}$`],
  ["time", `^${TIME}$`],
  ["date-time", `^${DATE}T${TIME}$`],
  ["uuid", "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"],
  ["email", String.raw`^[\w+'-]+(\.[\w+'-]+)*@([a-zA-Z0-9]+(-+[a-zA-Z0-9]+)*\.)+[a-zA-Z]{2,}$`],
  ["ipv4", String.raw`^(${BYTE}\.){3}${BYTE}$`],
]);

/** The characters that a JSON string holds without escaping. */
export const PLAIN: Range[] = [
  [0x20, 0x21],
  [0x23, 0x5b],
  [0x5d, 0xd7ff],
  [0xe000, 0x10ffff],
];
/** The characters that a pattern may match in their escaped form. */
const ESCAPED = [...'"\\\n\r\t'].map((character) => character.charCodeAt(0));
const WRITABLE = [...PLAIN, ...ESCAPED.map((code): Range => [code, code])];
const ANYTHING: Pattern = {
  kind: "repeat",
  part: { kind: "set", ranges: WRITABLE },
  min: 0,
  max: Number.POSITIVE_INFINITY,
};

const holds = (ranges: readonly Range[], code: number): boolean =>
  ranges.some(([low, high]) => low <= code && code <= high);

/** A state of a pattern's NFA. It reads a character in `ranges`, asserts an anchor, or does neither. */
interface NfaState {
  ranges?: Range[];
  anchor?: "^" | "$";
  next: number[];
}

/** Thompson's construction. The last state is the start, and state 0 the end. */
function nfaOf(whole: Pattern): NfaState[] {
  const states: NfaState[] = [{ next: [] }];
  const add = (state: NfaState): number => {
    if (states.length > MAX_NFA_STATES) throw new Unsupported();
    return states.push(state) - 1;
  };
  const build = (pattern: Pattern, next: number): number => {
    switch (pattern.kind) {
      case "set":
        return add({ ranges: pattern.ranges, next: [next] });
      case "sequence":
        return pattern.parts.reduceRight((after, part) => build(part, after), next);
      case "either":
        return add({ next: pattern.parts.map((part) => build(part, next)) });
      case "repeat": {
        const { part, min, max } = pattern;
        let first = add({ next: [next] });
        if (max === Number.POSITIVE_INFINITY) states[first]?.next.push(build(part, first));
        else for (let count = min; count < max; count++) first = add({ next: [next, build(part, first)] });
        for (let count = 0; count < min; count++) first = build(part, first);
        return first;
      }
      default:
        return add({ anchor: pattern.kind, next: [next] });
    }
  };
  add({ next: [build({ kind: "sequence", parts: [ANYTHING, whole, ANYTHING] }, 0)] });
  return states;
}

/** The subset construction. A state is the length so far, capped where it stops mattering, and a set of NFA states. */
function matching(states: NfaState[], min: number, max: number, rules: GrammarRules): Automaton<[number, number[]]> {
  const reach = (from: number[], anchors: string): Set<number> => {
    const reached = new Set(from);
    for (const index of reached) {
      const { ranges, anchor = "", next } = states[index] as NfaState;
      if (!ranges && anchors.includes(anchor)) for (const after of next) reached.add(after);
    }
    rules.spend(reached.size / 16);
    return reached;
  };
  const counted = Number.isFinite(max) ? max : Math.max(1, min);
  return {
    start: [0, [states.length - 1]],
    accepts: ([length, from]) => length >= min && reach(from, length === 0 ? "^$" : "$").has(0),
    moves([length, from]) {
      if (length >= max) return [];
      const readers = [...reach(from, length === 0 ? "^" : "")].flatMap((index) => {
        const { ranges, next } = states[index] as NfaState;
        return ranges ? [{ ranges, next: next[0] as number }] : [];
      });
      const all = [...new Set(readers.map(({ ranges }) => ranges))].flat();
      const cuts = [...new Set([...WRITABLE, ...all].flatMap(([low, high]) => [low, high + 1]))].sort((a, b) => a - b);
      rules.spend((cuts.length * readers.reduce((sum, { ranges }) => sum + ranges.length, 0)) / 200);
      if (rules.isFull) throw new Unsupported();
      return cuts.flatMap((low, index): [Range, [number, number[]]][] => {
        const to = new Set(readers.filter(({ ranges }) => holds(ranges, low)).map(({ next }) => next));
        if (to.size === 0 || !holds(WRITABLE, low)) return [];
        return [
          [
            [low, (cuts[index + 1] as number) - 1],
            [Math.min(counted, length + 1), [...to].sort((a, b) => a - b)],
          ],
        ];
      });
    },
  };
}

function inJson(ranges: readonly Range[]): string {
  const plain = ranges.filter(([low]) => !ESCAPED.includes(low));
  const escapes = ESCAPED.filter((code) => holds(ranges, code)).map((code) =>
    literal(JSON.stringify(String.fromCharCode(code)).slice(1, -1)),
  );
  return escapes.length === 0
    ? characterClass(plain)
    : either([...escapes, ...(plain.length ? [characterClass(plain)] : [])]);
}

function patternRule(pattern: string, min: number, max: number, rules: GrammarRules): string | undefined {
  try {
    rules.spend(30 * pattern.length + 2000);
    const most = max > MAX_COUNTED ? Number.POSITIVE_INFINITY : max;
    return ruleFor(matching(nfaOf(parsePattern(pattern)), Math.min(min, MAX_COUNTED), most, rules), rules, inJson);
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}

export function repeated(rule: string, min: number, max: number, rules: GrammarRules): string {
  const least = Math.min(min, MAX_REPEATS);
  rules.spend(10 * (max > MAX_REPEATS ? least : max));
  return `${rule}{${least},${max > MAX_REPEATS ? "" : max}}`;
}

export function stringRule(pattern: string | undefined, min: number, max: number, rules: GrammarRules): string {
  const matched = pattern === undefined ? undefined : patternRule(pattern, min, max, rules);
  return rules.add(`"\\"" ${matched ?? repeated("character", min, max, rules)} "\\""`);
}
