import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import { checkAgainst, flag, SOLVE_RULES } from "../session/check.js";
import type { SolveOptions } from "../session/options.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";

/** A call may lower the model's, and never raise them. */
const CAPS = ["maxTotalTokens", "maxCost", "maxSeconds"] as const;

/**
 * Plain data that names no server, file or code, so an app may take these from its own clients.
 * Some strategies do run sandboxed code.
 */
const FOR_ONE_CALL = [
  ...(["strategy", "answerType", "choices", "fields", "examples", "thinking", "reasoningEffort", "minP"] as const),
  ...CAPS,
];
const FOR_EVERY_CALL = [
  ...(["verifier", "extract", "prices", "maxTokens", "temperature", "topP", "topK", "seed", "onEvent"] as const),
  ...(["policy", "critic", "prompts", "corpus", "search", "encoding"] as const),
];
/** A wrapped model's own provider has its own words for these. */
const NOT_FOR_WRAPPED = ["thinking", "reasoningEffort", "minP"] as const;

type CommonOptions = Pick<SolveOptions, (typeof FOR_ONE_CALL)[number] | (typeof FOR_EVERY_CALL)[number]>;

/** As for `solve()`. A call's own settings, such as `temperature` and `maxOutputTokens`, come first. */
export interface ProviderOptions extends CommonOptions, ServerOptions {}

export interface MiddlewareOptions extends Omit<CommonOptions, (typeof NOT_FOR_WRAPPED)[number]> {
  /** Calls to the model at once, over all questions. Default: 64. */
  maxRequests?: number | undefined;
  /** Whether samples are streamed, so that a strategy can cancel them part way. Default: only under `streamText`. */
  streamSamples?: boolean | undefined;
}

const rulesFor = (names: readonly (keyof SolveOptions)[]) => pick(SOLVE_RULES, names);
const forWrapped = (name: string): boolean => !NOT_FOR_WRAPPED.some((other) => other === name);

export function checkProviderOptions(options: ProviderOptions): void {
  checkAgainst(rulesFor([...FOR_ONE_CALL, ...FOR_EVERY_CALL, ...SERVER_OPTIONS]), options, String);
}

export function checkMiddlewareOptions(options: MiddlewareOptions): void {
  const names = [...FOR_ONE_CALL, ...FOR_EVERY_CALL].filter(forWrapped);
  checkAgainst({ ...rulesFor([...names, "maxRequests"]), streamSamples: flag }, options, String);
}

const inCall = (name: string): string => `providerOptions.thinkfold.${name}`;

/** What a call gave as `providerOptions.thinkfold`, beside the model's `usual` options. */
export function checkCallOptions(given: unknown, usual: SolveOptions, isWrapped: boolean): SolveOptions {
  checkAgainst(rulesFor(isWrapped ? FOR_ONE_CALL.filter(forWrapped) : FOR_ONE_CALL), given, inCall);
  const options = given as SolveOptions;
  const raised = CAPS.find((cap) => (options[cap] ?? 0) > (usual[cap] ?? Number.POSITIVE_INFINITY));
  if (!raised) return options;
  const problem = `${inCall(raised)} is ${options[raised]}, and the model's own is ${usual[raised]}.`;
  throw new InputError("bad-option", `${problem} Lower it.`);
}

/** A later option overrides an earlier one, unless it is undefined. */
export function mergedOptions<Options extends object>(...layers: Options[]): Options {
  const entries = layers.flatMap((layer) => Object.entries(layer));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Options;
}
