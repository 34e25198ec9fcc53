/** The command `tune`. */

import { stat } from "node:fs/promises";
import { checkReplayOptions } from "../eval/options.js";
import { tune } from "../eval/tuning/tune.js";
import { checkOptions, type OptionValuesOf } from "../options/row.js";
import { POLICY_VERSION, type PolicyFile, policyOf } from "../session/policy-file.js";
import { writeAtomically } from "../storage/write-atomically.js";
import { InputError } from "../support/errors.js";
import { asFlag, quote } from "../support/suggest.js";
import { DEFAULT_POLICY_FILE, TUNE_ROWS } from "./command-rows.js";
import { readConfig, withNamedJudge } from "./config.js";
import { checkWritable } from "./output-file.js";
import { print } from "./print.js";
import { Progress } from "./progress.js";
import { showTuning } from "./show-tuning.js";

type TuneFlags = OptionValuesOf<typeof TUNE_ROWS>;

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

export async function tuneCommand(pools: string[], flags: TuneFlags, signal: AbortSignal): Promise<void> {
  const { out = DEFAULT_POLICY_FILE, config, json, tokens, accuracy, folds, model, ...reading } = flags;
  checkOptions(TUNE_ROWS, flags, asFlag);
  checkReplayOptions(reading, asFlag);
  if (tokens !== undefined && accuracy !== undefined) {
    throw new InputError("bad-option", "--tokens and --accuracy each set the effort. Give one.");
  }
  await checkWritable(out, "--out");
  await checkReplaceable(out);
  const names = await readConfig(config, { encoding: reading.encoding });
  const progress = new Progress(process.stderr, "fits");
  const scorer = withNamedJudge(reading.scorer, names);
  const options = { ...reading, tokens, accuracy, folds, model, scorer, signal, onEvent: progress.onEvent };
  const tuning = await tune(pools, options, names).finally(() => progress.clear());

  const { accuracy: reached, tokens: spent, gain } = tuning.heldOut;
  const about = { pools: tuning.pools, target: tuning.target, heldOut: { accuracy: reached, tokens: spent, gain } };
  const file: PolicyFile = { version: POLICY_VERSION, ...tuning.policy, tunedOn: tuning.tunedOn, about };
  await writeAtomically(out, `${JSON.stringify(file, null, 2)}\n`);
  print(json, { ...tuning, policy: file, out }, () => showTuning(tuning, out));
}
