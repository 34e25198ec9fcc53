/** `doctor` for a remote model: what its server can do, and so which strategies will run. */

import type { EngineOptions } from "../models/embedded/launch.js";
import type { RemoteModel } from "../models/remote/remote-model.js";
import { LENS_SIGNALS } from "../models/remote/traits.js";
import { type ServerFindings, tryServer } from "../models/remote/trials.js";
import { refusalOf } from "../runtime/extend-options.js";
import type { ModelTraits } from "../runtime/model.js";
import { modelFor } from "../session/models.js";
import type { NamedModel } from "../session/named-model.js";
import { STRATEGIES } from "../strategies/registry.js";
import { abilitiesFor, parseStrategy, verifierNeeder } from "../strategies/spec.js";
import { whole } from "../support/format.js";
import { groupBy } from "../support/group-by.js";
import { printableLines } from "../support/printable.js";
import { labelled } from "./format.js";
import { print } from "./print.js";
import { Progress } from "./progress.js";

interface Verdict {
  name: string;
  runs: boolean;
  /** Why it does not. */
  reason: string | null;
  needsVerifier: boolean;
  /** Its scores come from the lens model. */
  approximate: boolean;
}

const CONTINUATIONS: Record<ServerFindings["continuation"], string> = {
  "raw-prompt": "yes, at the raw prompt",
  prefill: "yes, from a last assistant message",
  none: "no",
};
const TEXT_WIDTH = 84;

function verdictsOn(traits: ModelTraits): Verdict[] {
  return STRATEGIES.filter(({ mark, staged }) => !mark && !staged).map(({ name }) => {
    const strategy = parseStrategy(name);
    const needs = abilitiesFor(strategy);
    const reason = refusalOf(needs, traits) ?? null;
    const approximate = reason === null && LENS_SIGNALS.some((signal) => needs.includes(signal));
    return { name, runs: reason === null, reason, needsVerifier: verifierNeeder(strategy) !== undefined, approximate };
  });
}

function wrapped(text: string): string {
  return text.replace(new RegExp(`(.{1,${TEXT_WIDTH}}|\\S+)( +|$)`, "g"), "$1\n").trimEnd();
}

function strategyRows(verdicts: readonly Verdict[]): [string, string][] {
  const names = (some: readonly Verdict[]): string => wrapped(some.map(({ name }) => name).join(", "));
  const labelOf = ({ approximate, needsVerifier }: Verdict): string =>
    approximate ? "Run, approximately" : needsVerifier ? "Run with --verifier" : "Will run";
  const running = verdicts.filter(({ runs }) => runs);
  const refused = verdicts.filter(({ runs }) => !runs);
  return [
    ...[...groupBy(running, labelOf)].map(([label, some]): [string, string] => [label, names(some)]),
    ...[...groupBy(refused, ({ reason }) => reason ?? "")].map(([reason, some]): [string, string] => [
      "Will not run",
      `${names(some)}\n${wrapped(reason)}`,
    ]),
  ];
}

const thinks = ({ thinking, isSeenToThink }: ModelTraits): boolean =>
  thinking !== undefined || isSeenToThink?.() === true;

function rowsOf(findings: ServerFindings, verdicts: readonly Verdict[]): [string, string][] {
  const { baseUrl, dialect, traits, counts, topLogprobs, continuation, warnings, usage } = findings;
  const context = traits.contextTokens ? `, a context of ${whole(traits.contextTokens)} tokens` : "";
  const tokens = `${whole(usage.promptTokens)} prompt and ${whole(usage.generatedTokens)} generated tokens`;
  const otherwise = traits.isSeenToThink ? "showed no thought" : "no thinking mode";
  return [
    ["Server", `${baseUrl}, in the ${dialect} dialect`],
    ["Model", `${traits.name}, ${thinks(traits) ? "thinks" : otherwise}${context}`],
    ["Token counts", counts ? "the server's own" : "estimated, as the server gives none"],
    ["Logprobs", topLogprobs > 0 ? `the top ${whole(topLogprobs)} at most` : "none"],
    ["Continues a reply", CONTINUATIONS[continuation]],
    ...strategyRows(verdicts),
    ...warnings.map((warning): [string, string] => ["Warning", wrapped(warning)]),
    ["This check cost", tokens],
  ];
}

export async function doctorServer(named: NamedModel, engine: EngineOptions, json: boolean, signal: AbortSignal) {
  const model = (await modelFor(named.model, named, engine)) as RemoteModel;
  const progress = new Progress();
  const findings = await tryServer(model, { signal, onEvent: progress.onEvent }).finally(() => {
    progress.clear();
    return model.close();
  });
  const { traits, ...rest } = findings;
  const strategies = verdictsOn(traits);
  const about = {
    model: traits.name,
    thinks: thinks(traits),
    contextTokens: traits.contextTokens ?? null,
  };
  print(json, { ...about, ...rest, strategies }, () => printableLines(labelled(rowsOf(findings, strategies))));
}
