/** Marks answers by whether they equal the reference's. */

import type { Task } from "../../runtime/prompt.js";
import { UpstreamError } from "../../support/errors.js";
import type { GradedReply, Marking } from "../execute/grader.js";
import type { StrategyConfig } from "../plan/sweep.js";
import type { LiveRun } from "../store/records.js";
import type { Replayer } from "./replayer.js";

/** Two answers agree if they would vote together. No answer agrees only with no answer. */
export class Agreement implements Marking {
  private readonly known = new Map<string | null, number>();

  constructor(
    private readonly task: Pick<Task, "key" | "prepareKey">,
    private readonly reference: string | null,
  ) {}

  async learn(all: readonly GradedReply[]): Promise<void> {
    const wanted = await this.keyOf(this.reference);
    for (const { answer } of all) {
      if (!this.known.has(answer)) this.known.set(answer, Number((await this.keyOf(answer)) === wanted));
    }
  }

  of({ answer }: GradedReply): number | undefined {
    return this.known.get(answer);
  }

  private async keyOf(answer: string | null): Promise<string | null> {
    if (answer === null) return null;
    await this.task.prepareKey?.(answer);
    return this.task.key(answer);
  }
}

/** From its first samples, in their recorded order. Throws where an outage took any of them. */
export async function replayedReference(config: StrategyConfig, replayer: Replayer): Promise<Pick<LiveRun, "answer">> {
  const { answer, candidates = [] } = (await replayer.run(config, replayer.recorded)).outcome;
  if (candidates.every(({ status }) => status !== "failed")) return { answer };
  throw new UpstreamError(502, "Some of its samples were lost.");
}
