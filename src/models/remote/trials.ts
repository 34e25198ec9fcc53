/** Tries a server with a few tiny requests, since taking a field does not mean honouring it. */

import type { ExtendOptions, Segment } from "../../runtime/branch.js";
import { performRun } from "../../runtime/live/run.js";
import type { Connection, ConnectOptions, ModelTraits } from "../../runtime/model.js";
import type { Task } from "../../runtime/prompt.js";
import type { Usage } from "../../runtime/usage.js";
import { messageOf, ThinkfoldError } from "../../support/errors.js";
import { HttpFailure } from "./http/failure.js";
import type { DialectName } from "./options.js";
import type { Profile } from "./profile.js";
import { RemoteConnection } from "./remote-connection.js";
import type { RemoteModel } from "./remote-model.js";
import { LOGPROB_SIGNALS } from "./traits.js";

export interface ServerFindings {
  baseUrl: string;
  dialect: DialectName;
  /** As far as the trials bore them out. */
  traits: ModelTraits;
  /** The server gave its own counts of tokens. */
  counts: boolean;
  topLogprobs: number;
  continuation: "raw-prompt" | "prefill" | "none";
  warnings: string[];
  /** What the trials cost. */
  usage: Pick<Usage, "promptTokens" | "generatedTokens" | "calls">;
}

const TRIAL_TOKENS = 16;
const BEGUN = "1, 2, 3, 4, 5, 6,";
const GOES_ON = /^\s*7/;

const prompt = { messages: [{ role: "user", content: "Count from 1 to 40, with commas." }], thinking: false } as const;
const task: Task = { question: "", prompt, directPrompt: prompt, extract: () => null, key: String };

/** The server said no to this request. An outage, or a wrong key, says nothing of what it can do. */
function refusalIn(error: unknown): string {
  const isRefusal = error instanceof HttpFailure && !error.retryable && ![401, 402, 403].includes(error.status);
  if (isRefusal || (error instanceof ThinkfoldError && error.code === "unsupported")) return messageOf(error);
  throw error;
}

class Trials {
  readonly usage = { promptTokens: 0, generatedTokens: 0, calls: 0 };
  readonly warnings = new Set<string>();

  constructor(private readonly signal: AbortSignal | undefined) {}

  async run(connection: Connection, options: ExtendOptions, begun = ""): Promise<Segment & { isExact: boolean }> {
    let segment: Segment | undefined;
    const sampling = { temperature: 0, topP: 1, topK: 0, minP: 0 };
    const settings = { task, sampling, seed: 1, maxTokens: 4 * TRIAL_TOKENS, signal: this.signal };
    const { usage, warnings } = await performRun(connection, settings, async (run) => {
      const branch = run.open();
      branch.append(begun);
      segment = await branch.extend({ maxTokens: TRIAL_TOKENS, ...options });
      return { answer: null, text: "" };
    });
    for (const name of ["promptTokens", "generatedTokens", "calls"] as const) this.usage[name] += usage[name];
    for (const { message } of warnings) this.warnings.add(message);
    return { ...(segment as Segment), isExact: !usage.estimated };
  }

  /** Why it has no logprobs; undefined when it has. */
  async logprobs(profile: Profile): Promise<string | undefined> {
    const options: ExtendOptions = {
      signals: ["topConfidence"],
      signalSettings: { k: Math.min(20, profile.topLogprobs) },
    };
    return this.run(new RemoteConnection(profile, undefined), options).then(() => undefined, refusalIn);
  }

  /** Why it cannot go on from a partial reply; undefined when it can. */
  async continuation(profile: Profile): Promise<string | undefined> {
    // On a raw route even a model that cannot count is going on from its text.
    const judge = ({ text }: Segment): string | undefined =>
      profile.raw || GOES_ON.test(text) ? undefined : 'It began anew when tried, so give its dialect "prefill": false.';
    return this.run(new RemoteConnection(profile, undefined), {}, BEGUN).then(judge, refusalIn);
  }
}

function withPrefill(profile: Profile): Profile {
  return { ...profile, kind: { ...profile.kind, dialect: { ...profile.kind.dialect, prefill: {} } } };
}

export async function tryServer(model: RemoteModel, options: ConnectOptions): Promise<ServerFindings> {
  const profile = await model.profile.get(options.signal);
  const trials = new Trials(options.signal);
  const connection = await model.connect(options);
  const traits = { ...connection.traits, lacks: { ...connection.traits.lacks } };
  const hasLens = traits.signals.includes("deep");
  const plain = await trials.run(connection, hasLens ? { signals: ["deep"] } : {});
  if (plain.tokens > TRIAL_TOKENS) {
    trials.warnings.add("It ran past the limit on length. Check its dialect's lengthField.");
  }
  if (profile.observed.thinks && !traits.thinking) {
    trials.warnings.add(
      `It thinks, which its server does not say. Give its dialect "thinks": true, so that no first sample is cut.`,
    );
  }

  const noLogprobs = profile.topLogprobs > 0 ? await trials.logprobs(profile) : traits.lacks.logprob;
  if (noLogprobs !== undefined) traits.signals = traits.signals.filter((name) => !LOGPROB_SIGNALS.includes(name));

  const noContinuation = await trials.continuation(traits.continues ? profile : withPrefill(profile));
  if (traits.continues) {
    traits.continues = noContinuation === undefined;
    traits.lacks.continuation = noContinuation;
  } else {
    traits.lacks.continuation =
      noContinuation === undefined
        ? 'Its dialect does not allow it, but it worked when tried: give the dialect "prefill": {}.'
        : "Its server did not go on from a last assistant message when tried.";
  }
  return {
    baseUrl: profile.server.upstream.address.shown,
    dialect: profile.kind.name,
    traits,
    counts: plain.isExact,
    topLogprobs: noLogprobs === undefined ? profile.topLogprobs : 0,
    continuation: !traits.continues ? "none" : profile.raw ? "raw-prompt" : "prefill",
    warnings: [...trials.warnings],
    usage: trials.usage,
  };
}
