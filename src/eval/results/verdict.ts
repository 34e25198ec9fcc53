/** What to use, what that saves, and how sure the data is of it. */

import type { Interval } from "../../stats/interval.js";
import { percent, whole } from "../../support/format.js";
import { DRAFT, UNCONSTRAINED } from "../plan/sweep.js";
import { compareRows, savingTexts } from "./comparison.js";
import { type Choice, cheapestFirst, choose, costIn, type Gap } from "./pick.js";
import type { EstimatedRow } from "./rows.js";
import type { CostMeasure, Match, PickComparison, Row, Verdict } from "./summary.js";
import { changeText, fullName, MIN_QUESTIONS, moneyText, PER_PRICED, stageTexts, type Words } from "./wording.js";

const MAX_WORTH_NAMING = 100_000;
/** Nobody would gather more than this many times their questions to place a gap that is already well measured. */
const MAX_GROWTH = 10;

export interface VerdictRules {
  /** In points. */
  margin: number;
  shuffles: number;
  costMeasure: CostMeasure;
  words: Words;
  /** What the user does today. */
  today: EstimatedRow | undefined;
  /** The reference of `--match`. Without it, `today` is only assumed. */
  match?: Match | undefined;
  /** The rows are of several models. */
  namesModels?: boolean;
}

type Findings = Pick<Verdict, "pick" | "winner" | "sentences" | "costMeasure" | "against">;

export interface Judged {
  findings: Findings;
  picked?: EstimatedRow;
}

/** An interval narrows with the square root of the questions. It must come clear of the margin on one side. */
export function questionsToDecide({ value, low, high }: Interval, margin: number, questions: number): number {
  const needed = questions * ((value > -margin ? value - low : high - value) / (value + margin)) ** 2;
  if (!Number.isFinite(needed)) return Number.POSITIVE_INFINITY;
  return Number(Math.max(needed, 1.2 * questions, MIN_QUESTIONS).toPrecision(2));
}

function howMany(gap: Gap, margin: number): string {
  const { questions } = gap;
  const needed = questionsToDecide(gap, margin, questions);
  // A gap that happens to lie on the margin would need any number, but it is only known to within its interval.
  const toNarrow = Number((questions * ((gap.high - gap.low) / 2 / margin) ** 2).toPrecision(2));
  if (toNarrow <= questions && needed > MAX_GROWTH * questions) {
    return "That gap lies so near the margin that more questions would hardly settle it.";
  }
  if (toNarrow > questions && 4 * toNarrow < needed) {
    return `About ${whole(toNarrow)} questions would measure that gap to within ${Number((100 * margin).toFixed(2))} points; there are ${whole(questions)}.`;
  }
  const amount = needed > MAX_WORTH_NAMING ? `Over ${whole(MAX_WORTH_NAMING)}` : `About ${whole(needed)}`;
  return `${amount} questions would tell, if the gap stays as it is; there are ${whole(questions)}.`;
}

const OTHER_MEASURES: [string, (row: Row) => number | null][] = [
  ["time", (row) => row.seconds],
  ["waiting (the longest chain of tokens)", (row) => row.chainTokens],
];

/** Puts a choice into sentences. */
class Wording {
  private readonly margin: number;

  constructor(private readonly rules: VerdictRules) {
    this.margin = rules.margin / 100;
  }

  name(row: Row): string {
    return this.rules.namesModels ? fullName(row) : row.strategy;
  }

  describe(row: Row): string {
    const { costMeasure, words } = this.rules;
    const cost = costIn(costMeasure, row);
    const spent = costMeasure === "money" ? `a cost of ${moneyText(cost)} ${PER_PRICED}` : `${whole(cost)} tokens`;
    const measure = words.measure === "accuracy" ? "" : ` ${words.measure}`;
    return `${this.name(row)} (${percent(row.accuracy ?? 0)}${measure} at ${spent})`;
  }

  comparison(against: PickComparison, row: Row): string {
    const roles = against.roles.map((role) => (role === "today" ? "what you do today" : "the best")).join(" and ");
    const saving = savingTexts(against, this.rules.costMeasure).join(", or ");
    return `Against ${roles}, ${this.describe(row)}: ${changeText(against.change)}${saving && `; ${saving}`}.`;
  }

  /** Why the data does not bear the pick out yet. Empty when it does. */
  doubts({ pick, leads }: Choice): string[] {
    const unsettled = `The data cannot settle this yet, so use ${this.name(pick.entry.row)} meanwhile:`;
    const [worst] = leads
      .filter(({ gap }) => !gap.isTied && gap.low < -this.margin)
      .sort((a, b) => a.gap.low - b.gap.low);
    if (worst) {
      const loss = `it may lose up to ${(-100 * worst.gap.low).toFixed(1)} points to ${this.name(worst.entry.row)}`;
      return [`${unsettled} ${loss}, and the margin is ${this.rules.margin}.`, howMany(worst.gap, this.margin)];
    }
    // Failures can leave a row with fewer questions than the pick has.
    const questions = Math.min(...[pick, ...leads].map(({ gap }) => gap.questions));
    return questions < MIN_QUESTIONS
      ? [`${unsettled} a verdict takes at least ${MIN_QUESTIONS} questions, and there are ${questions}.`]
      : [];
  }

  assurances({ pick, leads }: Choice): string[] {
    const holds = `By its intervals, ${this.name(pick.entry.row)} loses at most ${this.rules.margin} points to any other choice.`;
    // Resampling cannot show a difference that never occurred. The rule of three bounds how often it might.
    const tie = leads.find(({ gap }) => gap.isTied && gap.low < -this.margin);
    if (!tie) return [holds];
    const { questions } = tie.gap;
    return [
      `${this.name(pick.entry.row)} loses no more than ${this.rules.margin} points to any other choice, and ties with ${this.name(tie.entry.row)}.`,
      `A tie on all ${questions} questions could still hide a difference on ${percent(3 / questions)} of others.`,
    ];
  }

  /** The cheaper row that is likeliest to turn out as good, and the winners by other costs where their lead is clear. */
  alternatives({ pick, toBest }: Choice): string[] {
    const [open] = toBest
      .slice(0, toBest.indexOf(pick))
      .filter(({ gap }) => gap.high >= -this.margin)
      .sort((a, b) => b.gap.value - a.gap.value);
    const asGood = toBest
      .filter((one) => one === pick || one.gap.low >= -this.margin || one.gap.isTied)
      .map(({ entry }) => entry.row);
    const winners = OTHER_MEASURES.flatMap(([name, measure]) => {
      if (asGood.some((row) => measure(row) === null)) return [];
      const cheapest = asGood.reduce((a, b) => ((measure(b) as number) < (measure(a) as number) ? b : a));
      return (measure(cheapest) as number) < 0.98 * (measure(pick.entry.row) as number)
        ? `By ${name}, ${this.name(cheapest)} wins instead.`
        : [];
    });
    if (!open) return winners;
    const cheaper = `The cheaper ${this.describe(open.entry.row)} probably loses more than ${this.rules.margin} points to the best`;
    return [`${cheaper}, but is not ruled out: ${changeText(open.gap)}.`, ...winners];
  }

  headline(picked: EstimatedRow): string {
    const { today, match } = this.rules;
    const described = this.describe(picked.row);
    if (picked === today) return `Keep ${described}, which is what you do today.`;
    // The pick of one model may be far from a reference on another.
    return match && !today ? `On this model, the pick is ${described}.` : `Use ${described}.`;
  }

  /** Under agreement the reference scores best by construction, so what matters is how close the others come. */
  closest({ pick, toBest }: Choice): string {
    const cheaper = toBest.slice(0, toBest.indexOf(pick)).sort((a, b) => b.gap.value - a.gap.value);
    if (!cheaper[0]) return "Nothing in this run is cheaper.";
    return `Nothing cheaper agrees with it closely enough by itself; the closest is ${this.describe(cheaper[0].entry.row)}.`;
  }

  today(): string | undefined {
    const { today, match, namesModels } = this.rules;
    const which = namesModels ? "the --baseline of the first model" : "the --baseline";
    return today && !match ? `What you do today is taken to be ${which}.` : undefined;
  }

  cost(entries: readonly EstimatedRow[]): string {
    if (this.rules.costMeasure === "money")
      return "Cost is money at your prices, for prompts and discarded samples too.";
    const read = entries.some(({ row }) => row.verifierTokens > 0) ? ", and those that the verifier read" : "";
    return `Cost is the tokens generated for a question, discarded ones included${read}.`;
  }
}

/** The rows that could be used. Changing nothing is always a choice, even where the baseline has no row. */
export function contendersIn(all: readonly EstimatedRow[], today: EstimatedRow | undefined): EstimatedRow[] {
  const asked = all.filter(({ listed }) => listed.shown || listed.strategy === DRAFT);
  return [...new Set([...asked, ...(today ? [today] : [])])].filter(
    ({ listed, accuracy }) => !listed.oracle && accuracy && listed.strategy !== UNCONSTRAINED,
  );
}

function comparisons({ pick, best }: Choice, rules: VerdictRules, wording: Wording): PickComparison[] {
  const rivals = { today: rules.today, best };
  return [...new Set([rules.today, best])].flatMap((other) => {
    const figures = other && other !== pick.entry && compareRows(pick.entry, other, rules.costMeasure);
    if (!figures) return [];
    const { model, strategy } = other.row;
    const roles = (["today", "best"] as const).filter((role) => rivals[role] === other);
    const against: PickComparison = { roles, model, strategy, ...figures, sentence: "" };
    return { ...against, sentence: wording.comparison(against, other.row) };
  });
}

export function verdictOf(contenders: readonly EstimatedRow[], rules: VerdictRules): Judged {
  const { costMeasure, today } = rules;
  const wording = new Wording(rules);
  const none = (sentence: string): Judged => ({
    findings: { pick: null, winner: null, sentences: [sentence], costMeasure, against: [] },
  });
  // A row that failed on most questions would be judged on the few that were left.
  const most = Math.max(...contenders.map(({ row }) => row.questions));
  const usable = cheapestFirst(contenders, costMeasure).filter(({ row }) => 2 * row.questions >= most);
  const leftOut = contenders.filter((entry) => !usable.includes(entry)).map(({ row }) => wording.name(row));
  const [first] = usable;
  if (!first) return none("There is no verdict: no strategy that could be used was scored.");
  if (usable.length === 1 && rules.match && first === today)
    return none(`${wording.describe(first.row)} is what you do today.`);
  if (usable.length === 1)
    return none(`${wording.describe(first.row)} has nothing to be compared with. Add a strategy.`);
  if (usable.every(({ row }) => row.accuracy === 0))
    return none(`No strategy gave any ${rules.words.right} answer. Check the answer type and the scorer.`);

  const choice = choose(usable, rules.margin / 100, rules.shuffles);
  const picked = choice.pick.entry;
  const { row } = picked;
  const against = comparisons(choice, rules, wording);
  const doubts = wording.doubts(choice);
  const { shuffleNoise } = choice;
  const isReference = picked === today && rules.match?.measure === "agreement";
  const standing = [
    picked === choice.best &&
      `${wording.name(row)} ${picked === first ? "is both the best and the cheapest" : "scored best"}.`,
    ...(doubts.length > 0 ? doubts : wording.assurances(choice)),
  ];
  const sentences = [
    wording.headline(picked),
    ...against.map(({ sentence }) => sentence),
    row.stages && `Questions are answered ${stageTexts(row).join(", then ")}.`,
    ...(isReference ? [wording.closest(choice), ...doubts] : standing),
    shuffleNoise !== undefined &&
      `At ${whole(rules.shuffles)} shuffles, chance alone moves a gap by about ${(100 * shuffleNoise).toFixed(1)} points; a higher --shuffles makes the pick firmer.`,
    ...wording.alternatives(choice),
    leftOut.length > 0 && `Too few questions were scored to judge ${leftOut.join(", ")}.`,
    wording.today(),
    wording.cost(usable),
  ].filter((sentence) => typeof sentence === "string");
  const winner = doubts.length > 0 ? null : row.strategy;
  return { picked, findings: { pick: row.strategy, winner, sentences, costMeasure, against } };
}
