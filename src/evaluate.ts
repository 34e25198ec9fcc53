import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { EvaluateOptions } from "./eval/option-rows.js";
import type { DataSource } from "./eval/plan/load-data.js";
import type { Summary } from "./eval/results/summary.js";

export interface EvaluationResult extends Summary {
  /** The report's path. Null without `out`. */
  report: string | null;
}

/** Writes a run folder's own report into it. */
export async function reportInto(folder: string, summary: Summary): Promise<string> {
  const [{ readReport }, { writeReport }] = await Promise.all([
    import("./eval/store/stored-report.js"),
    import("./report/write.js"),
  ]);
  const file = join(folder, "report.html");
  await writeReport(await readReport([folder], { summary }), file);
  return file;
}

/** Compares strategies on questions with known answers, or with a reference's, as `thinkfold eval` does. */
export async function evaluate(
  data: DataSource | readonly DataSource[],
  given: EvaluateOptions = {},
): Promise<EvaluationResult> {
  // Loaded here, so that a program that only solves pays nothing for it.
  const [{ checkEvaluateOptions, withPolicySettings }, { loadData }, { runEvaluation }, { withTrueAccuracy }] =
    await Promise.all([
      import("./eval/options.js"),
      import("./eval/plan/load-data.js"),
      import("./eval/run-evaluation.js"),
      import("./eval/results/agreement.js"),
    ]);
  checkEvaluateOptions(given);
  const options = withPolicySettings(given);
  const datasets = await loadData(data, options);
  const { out } = options;
  const folder = out ?? (await mkdtemp(join(tmpdir(), "thinkfold-")));
  let report: string | null = null;
  try {
    const summary = await runEvaluation(datasets, options, folder, async (found) => {
      if (out !== undefined) report = await reportInto(out, found);
    });
    return { ...withTrueAccuracy(summary), report };
  } finally {
    if (out === undefined) await rm(folder, { recursive: true, force: true });
  }
}
