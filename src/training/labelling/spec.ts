import { InputError } from "../../support/errors.js";
import { quote, suggestion } from "../../support/suggest.js";

const FORMS = {
  judge: "judge:MODEL",
  judges: "judges:A,B,C",
  rollouts: "rollouts[@K]",
  bisect: "bisect[@K]",
  consensus: "consensus[@K]:MODEL",
  outcome: "outcome",
  existing: "existing",
  mixed: "mixed",
} as const;
type Kind = keyof typeof FORMS;

const DEFAULT_ROLLOUTS = 8;
const MAX_ROLLOUTS = 256;
const MAX_JUDGES = 32;

export interface LabellerSpec {
  kind: Kind;
  /** The number of rollouts from each prefix. */
  rollouts: number;
  judges: string[];
}

/** Needs no model, so a mistyped spec never waits for one. */
export function parseLabeller(spec: string): LabellerSpec {
  const [, name = "", count, models] = /^([^@:]*)(?:@([^:]*))?(?::(.*))?$/s.exec(spec.trim()) ?? [];
  const refuse = (problem: string): InputError =>
    new InputError("bad-option", `The labeller ${quote(spec)} ${problem}`);
  if (!Object.hasOwn(FORMS, name)) throw refuse(`is unknown. ${suggestion(name, Object.keys(FORMS))}`);
  const kind = name as Kind;
  const form = FORMS[kind];
  const judges =
    models === undefined ? [] : (kind === "judges" ? models.split(",") : [models]).map((one) => one.trim());
  if (count !== undefined && !form.includes("@")) throw refuse(`takes no number. Write ${form}.`);
  if (judges.length > 0 && !form.includes(":")) throw refuse(`takes no model. Write ${form}.`);
  if (form.includes(":") && (judges.length === 0 || judges.includes(""))) throw refuse(`lacks a model. Write ${form}.`);
  if (kind === "judges" && (judges.length < 2 || judges.length > MAX_JUDGES)) {
    throw refuse(`needs 2 to ${MAX_JUDGES} judges. Write ${form}, and repeat a name for several samples of it.`);
  }
  const rollouts = count === undefined ? DEFAULT_ROLLOUTS : /^\d+$/.test(count) ? Number(count) : 0;
  if (rollouts < 1 || rollouts > MAX_ROLLOUTS) throw refuse(`needs a whole K from 1 to ${MAX_ROLLOUTS}.`);
  return { kind, rollouts, judges };
}
