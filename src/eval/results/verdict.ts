/** The cheapest strategy whose paired interval rules out a loss of more than the margin against the best. */

import { intervalOf, paired } from "../../stats/bootstrap.js";
import type { Interval } from "../../stats/interval.js";
import { percent, whole } from "../../support/format.js";
import { DRAFT, UNCONSTRAINED } from "../plan/sweep.js";
import { changeBetween, type EstimatedRow } from "./rows.js";
import type { Row, Verdict } from "./summary.js";
import { changeText, MIN_QUESTIONS } from "./wording.js";

const MAX_WORTH_NAMING = 100_000;

interface Rival {
  row: Row;
  /** Its accuracy minus the best's. */
  gap: Interval;
  /** Those that both were scored on. */
  questions: number;
  /** It scored as the best did on every one of them. */
  isTied: boolean;
}

const cost = (row: Row): number => row.tokens + row.verifierTokens;
const describe = (row: Row): string => `${row.strategy} (${percent(row.accuracy ?? 0)} at ${whole(cost(row))} tokens)`;

/** An interval narrows with the square root of the questions. It must come clear of the margin on one side. */
export function questionsToDecide({ value, low, high }: Interval, margin: number, questions: number): number {
  const needed = questions * ((value > -margin ? value - low : high - value) / (value + margin)) ** 2;
  if (!Number.isFinite(needed)) return Number.POSITIVE_INFINITY;
  return Number(Math.max(needed, 1.2 * questions, MIN_QUESTIONS).toPrecision(2));
}

function howMany({ gap, questions }: Rival, margin: number): string {
  const needed = questionsToDecide(gap, margin, questions);
  // A gap that happens to lie on the margin would need any number, but it is only known to within its interval.
  const toNarrow = Number((questions * ((gap.high - gap.low) / 2 / margin) ** 2).toPrecision(2));
  if (toNarrow > questions && 4 * toNarrow < needed) {
    return `About ${whole(toNarrow)} questions would measure that gap to within ${Number((100 * margin).toFixed(2))} points; there are ${whole(questions)}.`;
  }
  const amount = needed > MAX_WORTH_NAMING ? `Over ${whole(MAX_WORTH_NAMING)}` : `About ${whole(needed)}`;
  return `${amount} questions would tell, if the gap stays as it is; there are ${whole(questions)}.`;
}

const OTHER_MEASURES: [string, (row: Row) => number | null][] = [
  ["time", (row) => row.seconds],
  ["waiting (the longest chain of tokens)", (row) => row.chainTokens],
  ["price", (row) => row.cost],
];

/** Only a clear lead is worth a sentence. */
function otherWinners(asGood: readonly Rival[], winner: Row): string[] {
  return OTHER_MEASURES.flatMap(([name, measure]) => {
    if (asGood.some(({ row }) => measure(row) === null)) return [];
    const cheapest = asGood.reduce((a, b) => ((measure(b.row) as number) < (measure(a.row) as number) ? b : a)).row;
    return (measure(cheapest) as number) < 0.98 * (measure(winner) as number)
      ? `By ${name}, ${cheapest.strategy} wins instead.`
      : [];
  });
}

const CANNOT_TELL = "The data cannot tell yet which strategy pays.";
const noWinner = (...sentences: string[]): Pick<Verdict, "winner" | "sentences"> => ({ winner: null, sentences });

export function verdictOf(all: readonly EstimatedRow[], marginPoints: number): Pick<Verdict, "winner" | "sentences"> {
  const margin = marginPoints / 100;
  const scored = all.filter(({ listed, accuracy }) => !listed.oracle && accuracy && listed.strategy !== UNCONSTRAINED);
  const asked = scored.filter(({ listed }) => listed.shown || listed.strategy === DRAFT);
  // A lone strategy is set against the baseline, even one that has no row.
  const usable = (asked.length === 1 ? scored : asked).sort((a, b) => cost(a.row) - cost(b.row));
  const [first] = usable;
  if (!first) return noWinner("There is no verdict: no strategy that could be used was scored.");
  if (usable.length === 1) return noWinner(`${describe(first.row)} has nothing to be compared with. Add a strategy.`);
  const best = usable.reduce((a, b) => ((b.row.accuracy as number) > (a.row.accuracy as number) + 1e-12 ? b : a));
  if (best.row.accuracy === 0)
    return noWinner("No strategy got any question right. Check the answer type and the scorer.");

  const rivals = usable.flatMap((rival): Rival[] => {
    const differences = paired(rival.scores, best.scores);
    const gap = changeBetween(rival, best, rival.row.dataset);
    const isTied = rival !== best && differences.every((difference) => difference === 0);
    return gap ? [{ row: rival.row, gap: intervalOf(gap), questions: differences.length, isTied }] : [];
  });
  // A dearer strategy that ties may still win by time or price.
  const asGood = rivals.filter(({ row, gap, isTied }) => gap.low >= -margin || (isTied && cost(row) > cost(best.row)));
  const winner = asGood[0] as Rival;
  const undecided = rivals.slice(0, rivals.indexOf(winner)).filter(({ gap }) => gap.high >= -margin);
  // The one that is likeliest to turn out as good.
  const [open] = undecided.toSorted(
    (a, b) =>
      Number(b.gap.value > -margin) - Number(a.gap.value > -margin) ||
      (a.gap.value > -margin ? 0 : b.gap.value - a.gap.value),
  );
  const range = ({ gap }: Rival): string => changeText(gap);
  const read = usable.some(({ row }) => row.verifierTokens > 0) ? ", and those that the verifier read" : "";
  const measure = `Cost is the tokens generated for a question, discarded ones included${read}.`;
  // Failures can leave a strategy with fewer questions than the best has, and the verdict rests on every cheaper one.
  const questions = Math.min(...rivals.slice(0, rivals.indexOf(winner) + 1).map((rival) => rival.questions));

  if (open && winner.row === best.row) {
    const doubt = `${describe(best.row)} scored best, but the cheaper ${describe(open.row)} is at ${range(open)}, so it may or may not lose more than ${marginPoints}.`;
    return noWinner(CANNOT_TELL, doubt, howMany(open, margin), measure);
  }
  if (questions < MIN_QUESTIONS) {
    const tooFew = `${describe(best.row)} scored best, but a verdict takes at least ${MIN_QUESTIONS} questions, and there are ${questions}.`;
    return noWinner(CANNOT_TELL, tooFew, measure);
  }
  const sentences = [`Use ${describe(winner.row)}.`];
  if (winner.row !== best.row) {
    sentences.push(
      `It is the cheapest that rules out losing more than ${marginPoints} points to the best, ${describe(best.row)}: ${range(winner)}.`,
    );
  } else if (winner === rivals[0]) sentences.push("It is both the best and the cheapest.");
  else sentences.push(`It scored best, and every cheaper strategy loses more than ${marginPoints} points to it.`);
  // Resampling cannot show a difference that never occurred. The rule of three bounds how often it might.
  if (winner.gap.low === 0 && 3 / questions > margin && rivals.some(({ isTied }) => isTied)) {
    sentences.push(
      `A tie on all ${questions} questions could still hide a difference on ${percent(3 / questions)} of others.`,
    );
  }
  if (open)
    sentences.push(`The cheaper ${open.row.strategy} is still undecided, at ${range(open)}. ${howMany(open, margin)}`);
  return { winner: winner.row.strategy, sentences: [...sentences, measure, ...otherWinners(asGood, winner.row)] };
}
