/** The logit lens: what each layer would predict if it were the last. */
import type { EngineLens, LensQuery, LensReading } from "../backend.js";
import type { LayerHook } from "../layer-hook.js";
import { DepthSearch } from "./depth-search.js";
import { earlyLayers, isDeep, jensenShannon } from "./divergence.js";
import { cannotRead } from "./lm-head.js";
import type { Projector } from "./projector.js";

/** As a share of the logits' spread. A GPU, or a repacked matrix, rounds differently from the lens. */
const TOLERANCE = 0.05;

function spreadOf(values: Float32Array): number {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
}

/** Refuses unless the last layer's states, through the lens, give the logits that the model itself gave. */
export function checkLens(projector: Projector, lastStates: Float32Array[], modelLogits: Float32Array[]): void {
  const expected = modelLogits.values();
  for (const logits of projector.logits(lastStates)) {
    const own = expected.next().value as Float32Array;
    const error = spreadOf(own.map((logit, token) => logit - (logits[token] as number)));
    if (!(error <= TOLERANCE * spreadOf(own))) throw cannotRead("its last layer does not give its own logits");
  }
}

export class LogitLens implements EngineLens {
  private readonly search: DepthSearch;

  constructor(
    private readonly hook: LayerHook,
    private readonly projector: Projector,
    private readonly layers: number,
  ) {
    this.search = new DepthSearch(projector);
  }

  /** The fast path's arithmetic so far, in projections onto the whole vocabulary. */
  get projections(): { whole: number; shortlisted: number } {
    const { whole, shortlisted } = this.search.rows;
    return { whole: whole / this.projector.vocabularySize, shortlisted: shortlisted / this.projector.vocabularySize };
  }

  read(queries: readonly LensQuery[]): LensReading[] {
    const flags = this.search.areDeep(
      queries
        .filter(({ everyLayer }) => !everyLayer)
        .map((query) => ({ ...query, states: this.statesOf(query.row, earlyLayers(query.rho, this.layers)) })),
    );
    return queries.map((query) => (query.everyLayer ? this.everyLayer(query) : { deep: flags.shift() as boolean }));
  }

  private everyLayer({ row, final, g, rho }: LensQuery): LensReading {
    const last = final.probabilities();
    const layers = this.projector.probabilities(this.statesOf(row, this.layers - 1));
    const divergence = [...Array.from(layers, (layer) => jensenShannon(last, layer)), 0];
    return { deep: isDeep(divergence, g, rho), divergence };
  }

  private statesOf(row: number, layers: number): Float32Array[] {
    return Array.from({ length: layers }, (_, layer) => this.hook.state(layer, row, this.projector.width));
  }
}
