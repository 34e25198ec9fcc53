/** `report` on the folders of `verifier train` alone. */

import { comparisonsOf } from "../report/annotation/comparisons.js";
import { headingOf, paragraphsOf } from "../report/annotation/wording.js";
import { printable } from "../support/printable.js";
import type { Curves } from "../training/curves.js";
import { checkWritable } from "./output-file.js";

export async function reportTrainings(trainings: readonly Curves[], file: string, json = false): Promise<void> {
  await checkWritable(file, "--out");
  await (await import("../report/write.js")).writeAnnotationReport(trainings, file);
  const findings = comparisonsOf(trainings).flatMap((comparison) => [
    `${comparison.backbone}, ${headingOf(comparison)}`,
    ...paragraphsOf(comparison),
    "",
  ]);
  const lines = json ? [JSON.stringify({ rows: [], trainings, report: file })] : [...findings, `Report: ${file}`];
  process.stdout.write(`${lines.map(printable).join("\n")}\n`);
}
