/**
 * Decides exactly whether tokens are deep while projecting few layers onto the whole vocabulary.
 *
 * A softmax over a shortlist gives a layer's distribution on those tokens up to one unknown: their total mass. The
 * least divergence over every such mass is a floor, and most layers' floors are above g. The rest are projected in
 * full, lowest floor first, until one has settled. The shortlist changes the cost and never the answer.
 */
import type { FinalDistribution } from "../backend.js";
import { atLeast } from "../draw.js";
import { divergenceFloor, divergenceRange, jensenShannon } from "./divergence.js";
import type { Projection } from "./projector.js";

export interface DepthQuery {
  /** The states of the layers that must all stay above `g`. */
  states: Float32Array[];
  final: Pick<FinalDistribution, "logprob" | "above" | "probabilities">;
  /** The token that was fed in: early layers often still predict it. */
  input: number;
  g: number;
}

interface Search extends DepthQuery {
  /** The final distribution's likely tokens. */
  topTokens: number[];
  /** Layers that may have settled, the most promising first. */
  open: Layer[];
  deep: boolean;
}

interface Layer {
  search: Search;
  state: Float32Array;
  floor: number;
}

/** A search's view of a shortlist: the likely tokens one by one, and then the rest of the list as one outcome. */
interface Outcomes {
  columns: number[];
  p: number[];
}

/** Every layer is projected onto the short list, and those that it cannot rule out onto the long one. */
const SHORT_LIST = { minProbability: 0.02, frequent: 64 };
const LONG_LIST = { minProbability: 3e-4, frequent: 1024 };
/** Tokens below a threshold are merged into one outcome. The coarse one is tried first, as it is cheaper. */
const OUTCOME_THRESHOLDS = [1e-2, 1e-4];
const MIN_TAIL_PROBABILITY = 3e-6;
/** When a fully projected layer has not settled, its tokens above this probability join later shortlists. */
const MIN_FREQUENT_PROBABILITY = 3e-3;
/** Old counts decay at each step, so that the frequent tokens follow the text. */
const DECAY = 0.99;
/** ggml multiplies four rows at a time, and a remainder costs another pass over the output matrix. */
const TILE_ROWS = 4;
/** A bound decides only when it clears g by more than float32's rounding could. */
const MARGIN = 2e-4;

/** The likely tokens nearly always decide it, which saves a logarithm for each of the rest. */
function hasSettled({ topTokens, final, g }: Search, layer: Float32Array): boolean {
  for (const likely of [() => topTokens, () => final.above(MIN_TAIL_PROBABILITY)]) {
    const tokens = likely();
    const { low, high } = divergenceRange(
      tokens.map((token) => Math.exp(final.logprob(token))),
      tokens.map((token) => layer[token] as number),
    );
    if (low > g + MARGIN || high < g - MARGIN) return high < g;
  }
  return jensenShannon(final.probabilities(), layer) <= g;
}

function outcomesOf({ final }: Search, tokens: readonly number[]): Outcomes[] {
  const probabilities = tokens.map((token) => Math.exp(final.logprob(token)));
  return OUTCOME_THRESHOLDS.map((least) => {
    const outcomes: Outcomes = { columns: [], p: [] };
    let rest = 0;
    for (let column = 0; column < probabilities.length; column++) {
      const probability = probabilities[column] as number;
      if (probability < least) rest += probability;
      else outcomes.p[outcomes.columns.push(column) - 1] = probability;
    }
    outcomes.p.push(rest);
    return outcomes;
  });
}

function floorOf(views: readonly Outcomes[], row: Float32Array, g: number): number {
  let floor = 0;
  for (const { columns, p } of views) {
    const shape = columns.map((column) => row[column] as number);
    shape.push(Math.max(0, 1 - shape.reduce((sum, share) => sum + share, 0)));
    floor = Math.max(floor, divergenceFloor(p, shape, g));
    if (floor > g) break;
  }
  return floor;
}

export class DepthSearch {
  /** Output rows multiplied so far, over all states. */
  readonly rows = { whole: 0, shortlisted: 0 };
  /** Tokens that unsettled layers have predicted, with a decaying count of each. */
  private readonly frequent = new Map<number, number>();

  constructor(private readonly projection: Projection) {}

  areDeep(queries: readonly DepthQuery[]): boolean[] {
    const searches = queries.map((query): Search => {
      const search: Search = { ...query, topTokens: query.final.above(LONG_LIST.minProbability), open: [], deep: true };
      search.open = query.states.map((state) => ({ search, state, floor: 0 })).reverse();
      return search;
    });
    const frequent = this.rankFrequent();
    this.raiseFloors(searches, frequent.slice(0, SHORT_LIST.frequent), SHORT_LIST.minProbability);
    this.raiseFloors(searches, frequent, LONG_LIST.minProbability);
    while (searches.some(({ open }) => open.length > 0)) {
      const predicted = this.projectMostPromising(searches);
      frequent.push(...predicted);
      if (predicted.length > 0) this.raiseFloors(searches, frequent, LONG_LIST.minProbability);
    }
    return searches.map(({ deep }) => deep);
  }

  private rankFrequent(): number[] {
    const ranked = [...this.frequent].sort((a, b) => b[1] - a[1]).slice(0, LONG_LIST.frequent);
    this.frequent.clear();
    for (const [token, count] of ranked) this.frequent.set(token, count * DECAY);
    return ranked.map(([token]) => token);
  }

  /** One shortlist serves the whole batch, so that it is one product of matrices. */
  private raiseFloors(all: readonly Search[], extraTokens: readonly number[], minProbability: number): void {
    const searches = all.filter(({ open }) => open.length > 0);
    const layers = searches.flatMap(({ open }) => open);
    const own = searches.flatMap(({ input, topTokens, final }) => [
      input,
      ...topTokens.filter((token) => final.logprob(token) >= Math.log(minProbability)),
    ]);
    const tokens = [...new Set([...own, ...extraTokens])];
    const outcomes = new Map(searches.map((search) => [search, outcomesOf(search, tokens)]));
    const states = layers.map(({ state }) => state);
    let index = 0;
    for (const row of this.projection.probabilities(states, tokens)) {
      const layer = layers[index++] as Layer;
      layer.floor = floorOf(outcomes.get(layer.search) as Outcomes[], row, layer.search.g + MARGIN);
    }
    this.rows.shortlisted += layers.length * tokens.length;
    for (const search of searches) {
      search.open = search.open.filter(({ floor }) => floor <= search.g + MARGIN).sort((a, b) => a.floor - b.floor);
    }
  }

  /** Returns what the layers that turned out not to have settled predict instead. */
  private projectMostPromising(searches: readonly Search[]): number[] {
    const layers = searches.flatMap(({ open }) => open.splice(0, 1));
    const runnersUp = searches.flatMap(({ open }) => open).sort((a, b) => a.floor - b.floor);
    while (layers.length % TILE_ROWS > 0 && runnersUp.length > 0) {
      layers.push(runnersUp.shift()?.search.open.shift() as Layer);
    }

    const predicted: number[] = [];
    let index = 0;
    for (const row of this.projection.probabilities(layers.map(({ state }) => state))) {
      const { search } = layers[index++] as Layer;
      this.rows.whole += row.length;
      if (hasSettled(search, row)) Object.assign(search, { deep: false, open: [] });
      else predicted.push(...atLeast(row, MIN_FREQUENT_PROBABILITY));
    }
    for (const token of predicted) this.frequent.set(token, (this.frequent.get(token) ?? 0) + 1);
    return predicted;
  }
}
