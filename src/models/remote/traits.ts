import type { ModelTraits, SignalName } from "../../runtime/model.js";
import { InputError } from "../../support/errors.js";
import { DIALECTS } from "./dialects.js";
import type { Profile } from "./profile.js";
import type { WireReply } from "./wire/reply.js";

/** These need the whole vocabulary or the model's layers. A server's few top logprobs are no stand-in. */
export const LENS_SIGNALS: readonly SignalName[] = ["selfCertainty", "deep", "divergence"];
export const LOGPROB_SIGNALS: readonly SignalName[] = ["logprob", "topConfidence"];

const USE_A_LENS = "Give --lens-model a local copy of the same model, for approximate scores.";
export const NO_LAYERS = `A server does not show its model's layers. ${USE_A_LENS}`;
const NO_LOGPROBS = "Its server gives no logprobs for it. Serve it with vLLM, SGLang, llama.cpp or Ollama.";

/** A server that gives logprobs has given some by this many pieces. */
const PIECES_TO_SHOW_LOGPROBS = 8;

export function noLogprobs({ model }: Profile): InputError {
  return new InputError("unsupported", `${model} sent no logprobs. ${NO_LOGPROBS} Or use a strategy such as cons.`, {
    publicMessage: `${model} sent no logprobs. Use a strategy such as cons.`,
  });
}

/** A server may take the field and ignore it. Once that is clear, later questions are refused at no cost. */
export function checkLogprobs(profile: Profile, reply: WireReply): void {
  if (reply.hasLogprobs || reply.received === 0) return;
  if (reply.received >= PIECES_TO_SHOW_LOGPROBS && !reply.toolCalls) profile.topLogprobs = 0;
  throw noLogprobs(profile);
}

function whyNoContinuation({ kind }: Profile): string {
  const cause =
    kind.dialect.render === "none"
      ? `A server of the ${kind.name} dialect is not known to take a partial reply.`
      : "Its server would not apply the chat template for us.";
  return `${cause} If yours goes on from a last assistant message, give its dialect "prefill": {}.`;
}

export function traitsOf(profile: Profile, hasLens: boolean): ModelTraits {
  const { model, format, parameters, contextTokens, raw, topLogprobs } = profile;
  const { dialect } = profile.kind;
  return {
    name: model,
    sampling: {},
    thinking: format,
    isSeenToThink: profile.mayThink ? () => profile.observed.thinks : undefined,
    parameters,
    contextTokens,
    takesEffort: dialect.effortField !== null,
    signals: [...(topLogprobs > 0 ? LOGPROB_SIGNALS : []), ...(hasLens ? LENS_SIGNALS : [])],
    continues: raw !== undefined || dialect.prefill !== false,
    lacks: {
      selfCertainty: `Self-certainty needs the whole vocabulary, and a server gives only the top of it. ${USE_A_LENS}`,
      deep: NO_LAYERS,
      divergence: NO_LAYERS,
      logprob: NO_LOGPROBS,
      topConfidence: NO_LOGPROBS,
      continuation: whyNoContinuation(profile),
    },
    billsEachRequest: true,
    samplesPerRequest: () => (dialect.abortPath === null && profile.chat.takesChoices ? profile.mostChoices : 1),
    // OpenAI writes to its cache whether or not it is asked to.
    writesCache: dialect.cache !== false || DIALECTS[profile.kind.name].cache !== false,
    warnings: [],
  };
}
