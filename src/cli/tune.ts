/** The command `tune`. */

import { stat } from "node:fs/promises";
import { type MatchOptions, tuneToMatch } from "../eval/matching/match.js";
import { checkReplayOptions } from "../eval/options.js";
import { tunePolicy } from "../eval/tuning/tune-policy.js";
import { checkOptions, namesIn, type OptionValuesOf } from "../options/row.js";
import type { ModelNames } from "../session/named-model.js";
import { POLICY_VERSION, policyOf } from "../session/policy-file.js";
import { writeAtomically } from "../storage/write-atomically.js";
import type { PolicyFile } from "../strategies/policy-content.js";
import { InputError } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { asFlag, quote } from "../support/suggest.js";
import { DEFAULT_POLICY_FILE, MATCH_ROWS, TUNE_ROWS } from "./command-rows.js";
import { readConfig, withNamedJudge } from "./config.js";
import { checkWritable } from "./output-file.js";
import { print } from "./print.js";
import { Progress } from "./progress.js";
import { refuseAny } from "./refuse-flags.js";
import { showMatch } from "./show-match.js";
import { showTuning } from "./show-tuning.js";

type TuneFlags = OptionValuesOf<typeof TUNE_ROWS>;

const FOR_AUTO = ["tokens", "accuracy", "folds", "model"] as const;

/** A slip in `--out` must not cost a pool. */
async function checkReplaceable(out: string): Promise<void> {
  if (!(await stat(out).catch(() => undefined))?.size) return;
  try {
    policyOf(out);
  } catch {
    throw new InputError(
      "bad-option",
      `--out ${quote(out)} exists and is not a sound policy. Remove it, or name another.`,
    );
  }
}

const writePolicy = (out: string, file: PolicyFile): Promise<void> =>
  writeAtomically(out, `${JSON.stringify(file, null, 2)}\n`);

async function matchCommand(
  pools: string[],
  options: MatchOptions,
  names: ModelNames,
  out: string,
  json?: boolean,
): Promise<void> {
  const { cascade, ...found } = await tuneToMatch(pools, options, names);
  const { certificate, review, measured, unit } = found;
  const file: PolicyFile = { version: POLICY_VERSION, ...cascade, certificate, about: { review, measured, unit } };
  await writePolicy(out, file);
  print(json, { ...found, policy: file, out }, () => showMatch({ ...found, cascade }, out));
}

export async function tuneCommand(pools: string[], flags: TuneFlags, signal: AbortSignal): Promise<void> {
  const { out = DEFAULT_POLICY_FILE, config, json, tokens, accuracy, folds, model, match } = flags;
  const reading = omit(flags, ["out", "config", "json", ...FOR_AUTO, ...namesIn(MATCH_ROWS)]);
  checkOptions(TUNE_ROWS, flags, asFlag);
  if (match === undefined) refuseAny(pick(flags, namesIn(MATCH_ROWS)), "needs --match, the reference to keep");
  else refuseAny(pick(flags, [...FOR_AUTO, "shuffles"]), "is for tuning auto, and does not go with --match");
  checkReplayOptions(reading, asFlag);
  if (tokens !== undefined && accuracy !== undefined) {
    throw new InputError("bad-option", "--tokens and --accuracy each set the effort. Give one.");
  }
  await checkWritable(out, "--out");
  await checkReplaceable(out);
  const names = await readConfig(config, { encoding: reading.encoding });
  const scorer = withNamedJudge(reading.scorer, names);
  if (match !== undefined) {
    return matchCommand(
      pools,
      { ...reading, ...pick(flags, namesIn(MATCH_ROWS)), match, scorer, signal },
      names,
      out,
      json,
    );
  }
  const progress = new Progress(process.stderr, "fits");
  const options = { ...reading, tokens, accuracy, folds, model, scorer, signal, onEvent: progress.onEvent };
  const tuned = await tunePolicy(pools, options, names).finally(() => progress.clear());
  const { file, auto, labels } = tuned;
  await writePolicy(out, file);
  const warnings = [...new Set([...(auto?.warnings ?? []), ...(labels?.warnings ?? [])])];
  const found = { tunedOn: file.tunedOn, ...auto, labels, warnings };
  print(json, { ...found, policy: file, out }, () => showTuning(tuned, warnings, out));
}
