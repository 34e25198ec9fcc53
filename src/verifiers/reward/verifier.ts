/** `prm:MODEL`: a process reward model in either format. A server that has `/pooling` is taken to serve that one. */

import type { RemoteModel } from "../../models/remote/remote-model.js";
import type { Model } from "../../runtime/model.js";
import type { StepScorer, Verifier, VerifierContext } from "../../runtime/verifier.js";
import { InputError, UpstreamError } from "../../support/errors.js";
import { identity } from "../identity.js";
import type { ReachedModel } from "../model-source.js";
import type { RewardFormat } from "../spec.js";
import { isServed } from "../traits.js";
import { plusMinusScorer } from "./plus-minus.js";
import { lacksPooling, pooledScores } from "./pooling.js";

const USE_VLLM = "Serve it with vLLM's --runner pooling, and give it that baseUrl in thinkfold.json.";

/** What each server has been found to serve. It is found out once, so that one run never mixes the two. */
const served = new WeakMap<Model, RewardFormat>();

function eitherScorer(server: RemoteModel, reached: ReachedModel, context: VerifierContext): StepScorer {
  const plusMinus = plusMinusScorer(reached, context);
  return {
    async score(solution) {
      if (served.get(server) === "signs") return plusMinus.score(solution);
      try {
        const scores = await pooledScores(server, reached, context, solution);
        served.set(server, "pooling");
        return scores;
      } catch (error) {
        if (served.get(server) === "pooling" || !lacksPooling(error)) throw error;
      }
      const scores = await plusMinus.score(solution).catch((cause: unknown) => {
        if (!(cause instanceof UpstreamError)) throw cause;
        throw new Error(`Its server has no /pooling, and asking it for + or - failed too: ${cause.message}`, { cause });
      });
      served.set(server, "signs");
      return scores;
    },
  };
}

export function rewardVerifier(name: string, reached: ReachedModel, format: RewardFormat | undefined): Verifier {
  const { model } = reached;
  const named = { name, id: identity("prm", reached.id, format) };
  if (format === "pooling" && !isServed(model)) {
    throw new InputError("unsupported", `The verifier ${name} needs a server, and its model is embedded. ${USE_VLLM}`);
  }
  if (format === "signs" || !isServed(model)) return { ...named, open: (context) => plusMinusScorer(reached, context) };
  if (format === undefined) return { ...named, open: (context) => eitherScorer(model, reached, context) };
  const open = (context: VerifierContext): StepScorer => ({
    score: (solution) =>
      pooledScores(model, reached, context, solution).catch((cause: unknown) => {
        throw lacksPooling(cause) ? new Error(`Its server has no /pooling for it. ${USE_VLLM}`, { cause }) : cause;
      }),
  });
  return { ...named, open };
}
