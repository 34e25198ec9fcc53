/** What the operator decides, and the same once it is opened. */
import type { OptionValuesOf } from "../options/row.js";
import type { Verifier } from "../runtime/verifier.js";
import { type VerifierChoice, verifierFor } from "../session/handles.js";
import { modelSource } from "../session/models.js";
import { bareNames, type ModelNames, type NamedModel } from "../session/named-model.js";
import { openSession, type Session, type SessionOptions } from "../session/session.js";
import { badOption, InputError } from "../support/errors.js";
import { asFlag } from "../support/suggest.js";
import { fixedSearch, openTools } from "../tools/toolbox.js";
import type { SERVE_DEFAULTS } from "./defaults.js";
import type { SERVE_OPTIONS } from "./option-rows.js";
import type { TrafficRecorder } from "./recording/traffic-recorder.js";
import type { LogEntry } from "./telemetry/request-log.js";

type OwnOptions = Omit<OptionValuesOf<typeof SERVE_OPTIONS>, keyof typeof SERVE_DEFAULTS> & typeof SERVE_DEFAULTS;

export interface ServeSettings extends OwnOptions {
  /** The first is for a request that names none. */
  models: readonly NamedModel[];
  /** The server that gets every other model's name. */
  upstream?: NamedModel | undefined;
  /** Writes the corrections' critiques. A request cannot name it as its model. */
  critic?: NamedModel | undefined;
  /** By the names that a request may use. The first is for a request that names none. */
  verifiers?: ReadonlyMap<string, VerifierChoice> | undefined;
  /** Those of `thinkfold.json`, for a verifier's model. */
  names?: ModelNames | undefined;
  /** For what a request leaves unsaid. The limits among them are ceilings too. */
  options: SessionOptions;
  /** For the operator's eyes. It is never given a prompt or a key. */
  log(line: string): void;
  /** Is told of each request that `requestLog` covers, once it is over. */
  logRequest(entry: LogEntry): void;
}

export interface OpenSettings extends Omit<ServeSettings, "options" | "verifiers"> {
  session: Session;
  verifiers: ReadonlyMap<string, Verifier>;
  recorder?: TrafficRecorder | undefined;
}

async function recorderFor(settings: Omit<ServeSettings, "options">): Promise<TrafficRecorder | undefined> {
  if (settings.record !== undefined) {
    return (await import("./recording/traffic-recorder.js")).TrafficRecorder.open(settings.record, settings);
  }
  const unused = (["recordShare", "recordLimit"] as const).find((name) => settings[name] !== undefined);
  if (unused) throw badOption(unused, `${asFlag(unused)} needs --record, which names the file.`);
  return undefined;
}

/** Opens all but the models, so that no request waits for a verifier, the sandbox or the corpus, or meets their faults. */
export async function openSettings({ options, ...settings }: ServeSettings): Promise<OpenSettings> {
  // Each model has prices of its own, so the cap on cost is held to those at each request.
  const { corpus, ...session } = {
    ...openSession({ ...options, maxCost: undefined }, asFlag),
    maxCost: options.maxCost,
  };
  const recorder = await recorderFor(settings);
  const verifiers = new Map<string, Verifier>();
  const source = modelSource(settings.names ?? bareNames({}), options);
  for (const [name, choice] of settings.verifiers ?? []) verifiers.set(name, await verifierFor(choice, source));
  if (settings.allowCode) {
    await openTools(["python"], { question: "", isCode: false, mayHoldContext: false }, {}).catch((cause: unknown) => {
      const message = "--allow-code needs a sandbox, and none works here. thinkfold doctor says how to set one up.";
      throw new InputError("bad-option", message, { cause, option: "allowCode" });
    });
  }
  return { ...settings, verifiers, recorder, session: { ...session, search: await fixedSearch(options) } };
}
