/** Every verifier behind `--verifier`. Each kind's code loads only when it is asked for. */

import { blamedOn } from "../runtime/live/scoring.js";
import type { ConnectOptions } from "../runtime/model.js";
import type { Verifier } from "../runtime/verifier.js";
import { functionVerifier, moduleVerifier } from "./custom.js";
import type { ModelSource, ReachedModel, StepVerifier } from "./model-source.js";
import { parseVerifier } from "./spec.js";
import { reach } from "./traits.js";

/** Loads its model or reaches its server now, so that a wrong name is refused before the generator writes a token. */
export async function openVerifier(
  spec: string | StepVerifier,
  models: ModelSource,
  { signal, onEvent }: ConnectOptions = {},
): Promise<Verifier> {
  if (typeof spec !== "string") return functionVerifier(spec);
  const reached = (name: string, place?: "embedded"): Promise<ReachedModel> =>
    reach(models, name, { signal, onEvent }, place).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw blamedOn(spec, error);
    });
  const parsed = parseVerifier(spec);
  switch (parsed.kind) {
    case "self":
      return (await import("./confidence.js")).ownConfidence(spec);
    case "reader":
      return (await import("./confidence.js")).readerConfidence(spec, await reached(parsed.model, "embedded"));
    case "judge":
      return (await import("./judge/verifier.js")).judgeVerifier(spec, await reached(parsed.model));
    case "prm":
      return (await import("./reward/verifier.js")).rewardVerifier(spec, await reached(parsed.model), parsed.format);
    case "probe":
      return (await import("./probe/open-probe.js")).openProbe(parsed.file, models, { signal, onEvent });
    case "module":
      return moduleVerifier(parsed.file);
  }
}
