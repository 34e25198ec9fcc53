import type { ColumnOptions } from "../eval/options.js";
import type { EngineOptions } from "../models/embedded/launch.js";
import { SERVER_OPTIONS } from "../models/remote/options.js";
import { checkEngineOptions, checkSolveOptions } from "../session/check.js";
import { onEngine, toolsFor } from "../session/correction-tools.js";
import type { LoadedModel } from "../session/models.js";
import { loadNamed, modelSource } from "../session/named-model.js";
import type { SolveOptions } from "../session/options.js";
import { plan } from "../session/plan.js";
import { execute, withValue } from "../session/solve.js";
import { verifierHandle } from "../session/verifiers.js";
import { writeAtomically } from "../storage/write-atomically.js";
import { InputError } from "../support/errors.js";
import { omit } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import { chosenModel, readConfig } from "./config.js";
import { type AidFlags, readAids } from "./correction-flags.js";
import { checkWritable } from "./output-file.js";
import { Progress } from "./progress.js";
import { readQuestion } from "./read-question.js";
import { readFieldRules, readSchemaFile } from "./schema-file.js";
import { showResult } from "./show-result.js";

export interface AskFlags
  extends Omit<SolveOptions, keyof AidFlags | "fields">,
    AidFlags,
    EngineOptions,
    Omit<ColumnOptions, "answerColumn"> {
  model?: string;
  strategy?: string;
  verifier?: string;
  /** A file's path. */
  schema?: string;
  /** JSON, or a file's path. */
  fields?: string;
  config?: string;
  json?: boolean;
  explain?: boolean;
  html?: string;
  input?: string;
  out?: string;
  overwrite?: boolean;
  concurrency?: number;
}

/** Between double quotes a shell turns "at $3 each" into "at  each". */
const LOST_TO_SHELL = /[a-z] {2}[a-z]/;
const SHELL_WARNING =
  "The question has a gap where the shell may have removed something like $3. Put it in single quotes.";

function refuseAny(given: Record<string, unknown>, problem: string): void {
  const name = Object.keys(given).find((key) => given[key] !== undefined);
  if (name !== undefined)
    throw new InputError("bad-option", `${name === "question" ? "A question" : asFlag(name)} ${problem}.`);
}

export async function ask(typed: string | undefined, flags: AskFlags, interruptible: () => AbortSignal): Promise<void> {
  const { json, explain, html, config, device, threads, cacheTokens, ...rest } = flags;
  const { input, out, overwrite, concurrency, template, questionColumn, idColumn, ...given } = rest;
  const engineOptions = { device, threads, cacheTokens };
  checkEngineOptions(engineOptions, asFlag);
  const names = await readConfig(config, given);
  const named = chosenModel(names, given.model, given);
  const schema = flags.schema === undefined ? undefined : await readSchemaFile(flags.schema, flags.encoding);
  const fields = flags.fields === undefined ? undefined : await readFieldRules(flags.fields, flags.encoding);
  const aids = await readAids(flags, names);
  const options = { ...named.sampling, prices: named.prices, ...omit(given, SERVER_OPTIONS), ...aids, schema, fields };
  checkSolveOptions(options, asFlag);
  const models = modelSource(names, engineOptions);
  if (input !== undefined) {
    refuseAny({ question: typed, explain, html }, "does not go with --input. Drop one");
    if (out === undefined) throw new InputError("bad-option", "--input needs --out, the file for the answers.");
    return (await import("./ask-rows.js")).askRows(
      { ...flags, ...aids, input, out, schema, fields },
      named,
      models,
      interruptible(),
    );
  }
  refuseAny(
    { out, overwrite, concurrency, template, questionColumn, idColumn },
    "is for a file of questions. Add --input FILE",
  );

  const question = typed ?? (await readQuestion(flags.encoding));
  const planned = plan(question, options);
  if (html !== undefined) await checkWritable(html, "--html");

  const progress = new Progress();
  const watch = { signal: interruptible(), onEvent: progress.onEvent };
  let model: LoadedModel | undefined;
  try {
    const verifier = flags.verifier === undefined ? undefined : await verifierHandle(flags.verifier, models, watch);
    // Opened before the model, so that a fault never waits for a download.
    await toolsFor(planned);
    const critic = aids.critic && (await onEngine(aids.critic, engineOptions));
    model = await loadNamed(named, { ...engineOptions, ...watch });
    const ready = { ...planned, asked: given, options: { ...options, ...watch, model, verifier, critic } };
    const { result, table, page } =
      explain || html !== undefined
        ? await (await import("./explain.js")).explain(ready, html !== undefined)
        : { result: await execute(ready), table: undefined, page: undefined };
    if (typed !== undefined && LOST_TO_SHELL.test(typed)) result.warnings.push(SHELL_WARNING);
    progress.clear();
    process.stdout.write(
      `${json ? printable(JSON.stringify(withValue(result, planned))) : showResult(result, table)}\n`,
    );
    if (html !== undefined && page !== undefined) {
      await writeAtomically(html, page);
      process.stderr.write(`Wrote ${printable(html)}\n`);
    }
  } finally {
    progress.clear();
    await model?.close();
  }
}
