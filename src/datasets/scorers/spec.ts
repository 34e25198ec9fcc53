import { existsSync, statSync } from "node:fs";
import { InputError } from "../../support/errors.js";
import { nearest, quote } from "../../support/suggest.js";
import { SCORERS } from "./names.js";

export type ScorerName = Exclude<(typeof SCORERS)[number], "judge:MODEL">;

export type ScorerSpec =
  { kind: "named"; name: ScorerName } | { kind: "judge"; model: string } | { kind: "module"; path: string };

const NAMES = SCORERS.filter((name) => name !== "judge:MODEL");

export function parseScorerSpec(spec: string): ScorerSpec {
  const typed = spec.trim();
  const lower = typed.toLowerCase();
  const name = NAMES.find((known) => known === (lower === "maths" ? "math" : lower));
  if (name) return { kind: "named", name };

  if (/^judge(?::|$)/.test(lower)) {
    const model = typed.slice("judge:".length).trim();
    if (model === "") throw new InputError("bad-option", "The scorer judge needs a model. Write judge:MODEL.");
    return { kind: "judge", model };
  }
  if (/\.[cm]?[jt]s$|[/\\]/.test(lower) && !/^\w{2,}:/.test(lower)) {
    if (existsSync(typed) && statSync(typed).isFile()) return { kind: "module", path: typed };
    throw new InputError("bad-option", `There is no scorer module at ${typed}. Check the path.`);
  }
  const near = nearest(typed.replace(/:.*/s, ""), [...NAMES, "judge"])?.replace("judge", "judge:MODEL");
  const hint = near ? `Did you mean "${near}"?` : `Use one of ${SCORERS.join(", ")}, or a JavaScript module's path.`;
  throw new InputError("bad-option", `There is no scorer ${quote(typed)}. ${hint}`);
}
