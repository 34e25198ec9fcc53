/** A model as judge: steps score 1 up to the first that it finds wrong, and 0 from there on. */
import { limitReached } from "../../runtime/limits/account.js";
import type { Verifier } from "../../runtime/verifier.js";
import { identity } from "../identity.js";
import type { ReachedModel } from "../model-source.js";
import { askJudge, judgeTokens } from "./ask.js";
import { judgePrompt } from "./prompt.js";

/** Even odds: a reply with no verdict says nothing for or against a step. */
const NEUTRAL_SCORE = 0.5;

export const NO_VERDICT =
  "Some of the judge's replies gave no verdict that could be read. They were charged, and the steps that they were " +
  `to check scored ${NEUTRAL_SCORE}. A stronger judge would help.`;

const keyOf = (question: string, steps: readonly string[]): string => JSON.stringify([question, steps]);

const scoresOf = (steps: readonly string[], firstWrong: number): number[] =>
  steps.map((_, step) => Number(firstWrong < 0 || step < firstWrong));

export function judgeVerifier(name: string, { model, id, traits, prices, sampling }: ReachedModel): Verifier {
  return {
    name,
    id: identity("judge", id, sampling, judgePrompt("", [])),
    open(context) {
      /** Whether a prefix's last step is sound, for prefixes that are sound before it. */
      const sound = new Map<string, boolean>();
      return {
        async score({ question, steps: written }) {
          const steps = written.map(({ text }) => text);
          const keyAt = (step: number): string => keyOf(question, steps.slice(0, step + 1));
          const checked = steps.findIndex((_, step) => sound.get(keyAt(step)) !== true);
          if (checked < 0 || sound.has(keyAt(checked))) return scoresOf(steps, checked);

          const asked = { question, steps, checked };
          const { firstWrong, finish } = await context.consult(
            await model.connect({ signal: context.signal, upstreamHeaders: context.upstreamHeaders }),
            { prices, maxTokens: judgeTokens(traits, asked) },
            (run) => askJudge(run, asked, sampling),
          );
          if (finish === "token-limit") throw limitReached("The question's caps leave too little for the judge.");
          if (firstWrong === undefined) {
            context.warn(NO_VERDICT);
            return steps.map((_, step) => (step < checked ? 1 : NEUTRAL_SCORE));
          }
          const last = firstWrong < 0 ? steps.length - 1 : firstWrong;
          for (let step = checked; step <= last; step++) sound.set(keyAt(step), step !== firstWrong);
          return scoresOf(steps, firstWrong);
        },
      };
    },
  };
}
