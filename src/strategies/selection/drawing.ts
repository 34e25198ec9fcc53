import type { Branch, ExtendOptions } from "../../runtime/branch.js";
import type { Candidate } from "../../runtime/result.js";
import type { Sampler } from "../sampler.js";

export interface DrawOptions {
  /** The most samples to start. */
  limit: number;
  /** How many should be running now. At 0, with none running, the drawing ends. */
  wanted(): number;
  /** Sees each sample as it ends, with its place in launch order. */
  ended(candidate: Candidate, branch: Branch, index: number): void;
  options?(): ExtendOptions;
}

/** Keeps as many samples running as a stopping rule wants, and returns them all in launch order. */
export async function drawWhileWanted(sampler: Sampler, drawing: DrawOptions): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  let launched = 0;
  let running = 0;
  const draw = async (index: number): Promise<void> => {
    const branch = sampler.fork();
    const candidate = await sampler.complete(branch, drawing.options?.());
    candidates[index] = candidate;
    running--;
    drawing.ended(candidate, branch, index);
    await topUp();
  };
  const topUp = (): Promise<unknown> => {
    const more = sampler.exhausted ? 0 : Math.max(0, Math.min(drawing.wanted() - running, drawing.limit - launched));
    running += more;
    return Promise.all(Array.from({ length: more }, () => draw(launched++)));
  };
  await topUp();
  return candidates;
}
