/** One strategy's answers by label, or for records by field. */

import { comparedFields } from "../../datasets/scorers/json-fields.js";
import { percent } from "../../support/format.js";
import { dominantAnswer, LabelCounts } from "./label-counts.js";
import { rateOf } from "./rate.js";
import type { Breakdown, FieldFigures, Rate } from "./summary.js";
import type { Words } from "./wording.js";

/** With more, the names of the fields are data, as those of a dictionary are. */
const MAX_FIELDS = 100;

interface FieldCounts {
  questions: number;
  right: number;
  missing: number;
  values: LabelCounts;
}

export class AnswerCounts {
  private readonly labels = new LabelCounts();
  private readonly fields = new Map<string, FieldCounts>();

  add(gold: string, answer: string | null, score: number): void {
    const compared = comparedFields(answer ?? "", gold);
    if (!compared) this.labels.add(gold, answer, score === 1);
    else if (this.fields.size <= MAX_FIELDS) {
      for (const { path, wanted, given, matches } of compared) {
        const field = this.fields.get(path) ?? { questions: 0, right: 0, missing: 0, values: new LabelCounts() };
        this.fields.set(path, field);
        field.questions++;
        field.right += Number(matches);
        field.missing += Number(given === null);
        field.values.add(wanted, given, matches);
      }
    }
  }

  /** False once the gold answers have proved to be neither labels nor records. */
  get isCounting(): boolean {
    return !this.labels.isOpenEnded && this.fields.size <= MAX_FIELDS;
  }

  /** Undefined where the answers are neither labels nor records. */
  get figures(): Omit<Breakdown, "strategy"> | undefined {
    if (this.fields.size === 0 || this.fields.size > MAX_FIELDS) {
      const { confusion } = this.labels;
      return confusion && { confusion };
    }
    const fields = [...this.fields].map(
      ([field, { questions, right, missing, values }]): FieldFigures => ({
        ...{ field, right: rateOf(right, questions) as Rate, missing },
        confusion: values.confusion,
      }),
    );
    return { fields: fields.sort((a, b) => a.right.value - b.right.value || a.field.localeCompare(b.field, "en")) };
  }
}

/** Each follows the name of a strategy. */
export function oneLabelNotes({ confusion, fields = [] }: Breakdown, words: Words): string[] {
  return [{ field: "", confusion }, ...fields].flatMap(({ field, confusion }) => {
    const found = confusion && dominantAnswer(confusion);
    if (!found) return [];
    const label = `${JSON.stringify(found.answer)}${field && ` for ${field}`}`;
    const shares = `on ${percent(found.given, 0)} of the questions, though it is the ${words.gold} on ${percent(found.due, 0)}`;
    return `gives one label nearly always: ${label} ${shares}. Check the prompt and the choices.`;
  });
}
