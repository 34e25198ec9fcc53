import type { TokenSignals } from "../../../runtime/model.js";
import type { Distribution, EngineLens, FinalDistribution, LensQuery } from "./backend.js";
import type { Start } from "./protocol.js";

/** Minus the mean logprob of the k likeliest tokens. A peaked distribution has tiny runners-up, so higher is surer. */
export function topConfidence(distribution: FinalDistribution, k: number): number {
  const tokens = distribution.likeliest(k);
  return -tokens.reduce((sum, token) => sum + distribution.logprob(token), 0) / tokens.length;
}

/** The signals of one step. The lens is asked last and once, because it is far cheaper for many rows together. */
export class StepSignals {
  private readonly asked = new Map<string, { query: LensQuery; readers: TokenSignals[] }>();
  private rows = 0;

  /** Call it for every row, in order. `input` is the token that was fed in. */
  nextRow(
    final: Distribution,
    input: number,
  ): (token: number, job: Pick<Start, "measures" | "position">) => TokenSignals {
    const row = this.rows++;
    return (token, { measures = {}, position }) => {
      const signals: TokenSignals = { logprob: final.logprob(token), selfCertainty: final.selfCertainty };
      if (measures.topTokens !== undefined) signals.topConfidence = topConfidence(final, measures.topTokens);
      if (!measures.lens) return signals;
      const { g, rho, everyLayerUntil } = measures.lens;
      const everyLayer = position < everyLayerUntil;
      const key = [row, g, rho, everyLayer].join();
      const asked = this.asked.get(key) ?? { query: { row, final, input, g, rho, everyLayer }, readers: [] };
      asked.readers.push(signals);
      this.asked.set(key, asked);
      return signals;
    };
  }

  addDepths(lens: EngineLens): void {
    const asked = [...this.asked.values()];
    if (asked.length === 0) return;
    for (const [index, reading] of lens.read(asked.map(({ query }) => query)).entries()) {
      for (const signals of asked[index]?.readers ?? []) Object.assign(signals, reading);
    }
  }
}
