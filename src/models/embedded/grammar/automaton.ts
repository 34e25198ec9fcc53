/**
 * Patterns, bounded numbers and lists of literals become deterministic automata before they become rules. llama.cpp
 * follows every parse of a text at once, so a grammar with one parse cannot make it slow.
 */
import { groupBy } from "../../../support/group-by.js";
import { characterClass, type GrammarRules, type Range } from "./gbnf.js";

/** States are compared as JSON. The moves from a state do not overlap. */
export interface Automaton<State> {
  start: State;
  moves(state: State): [Range, State][];
  accepts(state: State): boolean;
}

interface DfaState {
  accepts: boolean;
  moves: { range: Range; to: DfaState }[];
  sources: DfaState[];
}

const MAX_MOVES = 30_000;
const MAX_BRANCHES = 512;

/** The states from which the end can be reached, the start first. */
function explore<State>(automaton: Automaton<State>, rules: GrammarRules): DfaState[] | undefined {
  const found = new Map<string, { state: State; node: DfaState }>();
  const nodeOf = (state: State): DfaState => {
    const key = JSON.stringify(state);
    const entry = found.get(key) ?? { state, node: { accepts: automaton.accepts(state), moves: [], sources: [] } };
    found.set(key, entry);
    return entry.node;
  };
  const start = nodeOf(automaton.start);
  let moves = 0;
  for (const { state, node } of found.values()) {
    node.moves = automaton.moves(state).map(([range, next]) => ({ range, to: nodeOf(next) }));
    for (const { to } of node.moves) to.sources.push(node);
    moves += node.moves.length;
    rules.spend(node.moves.length);
    if (moves > MAX_MOVES || rules.isFull) return undefined;
  }
  const live = new Set([...found.values()].map(({ node }) => node).filter(({ accepts }) => accepts));
  for (const node of live) for (const source of node.sources) live.add(source);
  for (const node of live) node.moves = node.moves.filter(({ to }) => live.has(to));
  const isNarrow = [...live].every((node) => new Set(node.moves.map(({ to }) => to)).size <= MAX_BRANCHES);
  return live.has(start) && isNarrow ? [...new Set([start, ...live])] : undefined;
}

/** Adds a rule for each state, and returns the start's name. Undefined if it is too large or accepts nothing. */
export function ruleFor<State>(
  automaton: Automaton<State>,
  rules: GrammarRules,
  spell = characterClass,
): string | undefined {
  const nodes = explore(automaton, rules);
  if (!nodes) return undefined;
  const names = new Map(nodes.map((node) => [node, rules.reserve()]));
  for (const [{ accepts, moves }, name] of names) {
    const options = [...groupBy(moves, ({ to }) => names.get(to) as string)].map(
      ([next, group]) => `${spell(group.map(({ range }) => range))} ${next}`,
    );
    rules.define(name, [...options, ...(accepts ? ['""'] : [])].join(" | "));
  }
  return names.get(nodes[0] as DfaState);
}

/** Accepts exactly these texts. A state is the run of sorted texts that share the characters so far. */
export function oneOfTexts(texts: readonly string[]): Automaton<[first: number, end: number, depth: number]> {
  const sorted = [...new Set(texts)].sort().map((text) => Array.from(text, (one) => one.codePointAt(0) as number));
  return {
    start: [0, sorted.length, 0],
    accepts: ([first, , depth]) => sorted[first]?.length === depth,
    moves([first, end, depth]) {
      const moves: [Range, [number, number, number]][] = [];
      for (let index = first; index < end; index++) {
        const code = sorted[index]?.[depth];
        const last = moves.at(-1);
        if (last && last[0][0] === code) last[1][1]++;
        else if (code !== undefined)
          moves.push([
            [code, code],
            [index, index + 1, depth + 1],
          ]);
      }
      return moves;
    },
  };
}
