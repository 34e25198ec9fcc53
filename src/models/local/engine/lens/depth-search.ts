/**
 * Decides exactly whether tokens are deep while projecting few layers onto the whole vocabulary.
 *
 * A softmax over a shortlist can only overstate a layer's mass on the final distribution's likeliest tokens, which
 * gives a floor under its divergence. Most layers' floors are above g. The rest are projected in full, lowest floor
 * first, until one has settled. The shortlist changes the cost and never the answer.
 */
import type { FinalDistribution } from "../backend.js";
import { highest } from "../draw.js";
import { divergenceFloor, divergenceRange, jensenShannon } from "./divergence.js";
import type { Projection } from "./projector.js";

export interface DepthQuery {
  /** The states of the layers that must all stay above `g`. */
  states: Float32Array[];
  final: FinalDistribution;
  /** The token that was fed in: early layers often still predict it. */
  input: number;
  g: number;
}

interface Search extends DepthQuery {
  /** The final distribution's likeliest tokens, likeliest first, and their probabilities. */
  leaders: number[];
  leading: number[];
  /** Layers that may have settled, the most promising first. */
  open: Layer[];
  deep: boolean;
}

interface Layer {
  search: Search;
  state: Float32Array;
  floor: number;
}

const T = (name: string, value: number): number => Number(process.env[name] ?? value);
const MOST_LEADERS = 32;
/** Leaders past this much of the mass lengthen the shortlist and hardly raise a floor. */
const SHORTLISTED_MASS = T("L_MASS", 0.95);
/** Kept for the next shortlists from each layer that was projected in vain. */
const LEARNT_TOKENS = T("L_LEARN", 8);
/** Every layer meets the short list; only those that survive it meet the long one. */
const FAVOURITES = { short: T("L_SHORT", 64), long: T("L_LONG", 1024) };
/** A pass over the output matrix costs as much as a few rows, so a narrow pass is filled up. */
const FEWEST_ROWS = T("L_ROWS", 2);
/** A bound decides only when it clears g by more than float32's rounding could. */
const MARGIN = 1e-3;

function shortlisted({ leaders, leading }: Search): number[] {
  let mass = 0;
  return leaders.filter((_, rank) => {
    mass += leading[rank - 1] ?? 0;
    return mass < SHORTLISTED_MASS;
  });
}

function hasSettled({ leaders, leading, final, g }: Search, layer: Float32Array): boolean {
  const { low, high } = divergenceRange(
    leading,
    leaders.map((token) => layer[token] as number),
  );
  if (low > g + MARGIN || high < g - MARGIN) return high < g;
  return jensenShannon(final.probabilities(), layer) <= g;
}

export class DepthSearch {
  /** Output rows multiplied so far, over all states. */
  readonly rows = { whole: 0, shortlisted: 0 };
  /** Tokens that unsettled layers have predicted, with how often. */
  private readonly favourites = new Map<number, number>();

  constructor(private readonly projection: Projection) {}

  areDeep(queries: readonly DepthQuery[]): boolean[] {
    const searches = queries.map((query): Search => {
      const leaders = query.final.likeliest(MOST_LEADERS);
      const leading = leaders.map((token) => Math.exp(query.final.logprob(token)));
      const search: Search = { ...query, leaders, leading, open: [], deep: true };
      search.open = query.states.map((state) => ({ search, state, floor: 0 })).reverse();
      return search;
    });
    const favourites = this.rankFavourites();
    const strong = this.raiseFloors(searches, favourites.slice(0, FAVOURITES.short));
    let known = [...favourites];
    this.raiseFloors(searches, known);
    void strong;
    while (searches.some(({ open }) => open.length > 0)) {
      const learnt = this.projectMostPromising(searches);
      known = [...known, ...learnt];
      if (learnt.length > 0) this.raiseFloors(searches, known);
    }
    return searches.map(({ deep }) => deep);
  }

  private rankFavourites(): number[] {
    const ranked = [...this.favourites].sort((a, b) => b[1] - a[1]).map(([token]) => token);
    for (const token of ranked.splice(FAVOURITES.long)) this.favourites.delete(token);
    return ranked;
  }

  private raiseFloors(all: readonly Search[], rivals: readonly number[]): void {
    const searches = all.filter(({ open }) => open.length > 0);
    const layers = searches.flatMap(({ open }) => open);
    const tokens = [...new Set([...searches.flatMap((search) => [search.input, ...shortlisted(search)]), ...rivals])];
    const columns = new Map(tokens.map((token, column) => [token, column]));
    const places = new Map(
      searches.map((search) => [search, shortlisted(search).map((t) => columns.get(t) as number)]),
    );
    const states = layers.map(({ state }) => state);
    let index = 0;
    for (const row of this.projection.probabilities(states, tokens)) {
      const layer = layers[index++] as Layer;
      const ceilings = (places.get(layer.search) as number[]).map((column) => row[column] as number);
      layer.floor = Math.max(layer.floor, divergenceFloor(layer.search.leading.slice(0, ceilings.length), ceilings));
      if (process.env.L_COUNT && layer.floor > layer.search.g) {
        const t = tokens[highest(row, 1)[0] as number] as number;
        if (this.favourites.has(t)) this.favourites.set(t, (this.favourites.get(t) as number) + 1);
      }
    }
    this.rows.shortlisted += layers.length * tokens.length;
    for (const search of searches) {
      search.open = search.open.filter(({ floor }) => !(floor > search.g + MARGIN)).sort((a, b) => a.floor - b.floor);
    }
  }

  /** Returns what the layers that turned out not to have settled predict instead. */
  private projectMostPromising(searches: readonly Search[]): number[] {
    const layers: Layer[] = [];
    do layers.push(...searches.flatMap(({ open }) => open.splice(0, 1)));
    while (layers.length < FEWEST_ROWS && searches.some(({ open }) => open.length > 0));

    const learnt: number[] = [];
    let index = 0;
    for (const row of this.projection.probabilities(layers.map(({ state }) => state))) {
      const { search } = layers[index++] as Layer;
      this.rows.whole += row.length;
      if (hasSettled(search, row)) Object.assign(search, { deep: false, open: [] });
      else learnt.push(...highest(row, LEARNT_TOKENS));
    }
    for (const token of learnt) this.favourites.set(token, (this.favourites.get(token) ?? 0) + 1);
    return learnt;
  }
}
