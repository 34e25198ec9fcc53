import { quote } from "../../support/suggest.js";
import { FileFault } from "../../tables/bad-file.js";
import { LETTERS, type Option } from "./option-list.js";

interface Item {
  line: number;
  answer: string;
  options: readonly Option[];
}

/** Gives the index of the option that a gold answer names, or -1. */
type OptionMatcher = (item: Item) => number;

const FIX = "Write the right option's letter or its text.";

const same = (a: string | undefined, b: string): boolean => a?.toLowerCase() === b.toLowerCase();

const byLabel: OptionMatcher = ({ answer, options }) => {
  const label = answer.replace(/^\(?(\w)[).]$/, "$1");
  const own = options.findIndex((option) => same(option.label, label));
  return own >= 0 ? own : LETTERS.slice(0, options.length).indexOf(label.toUpperCase());
};

const byText: OptionMatcher = ({ answer, options }) => {
  const exact = options.findIndex(({ text }) => text === answer);
  return exact >= 0 ? exact : options.findIndex(({ text }) => same(text, answer));
};

const byLabelAndText: OptionMatcher = ({ answer, options }) => {
  const [, letter, text = ""] = /^\(?(\w)[).:]\s*(.+)$/s.exec(answer) ?? [];
  return options.findIndex((option, index) => same(letter, LETTERS[index] ?? "") && same(option.text, text));
};

const byAnyName: OptionMatcher = (item) =>
  [byLabel, byText, byLabelAndText].map((matcher) => matcher(item)).find((index) => index >= 0) ?? -1;

const countingFrom =
  (first: number): OptionMatcher =>
  ({ answer, options }) =>
    /^\d+$/.test(answer) && Number(answer) - first < options.length ? Number(answer) - first : -1;

/** How to turn these gold answers into letters. The whole file decides, since a lone "2" could mean three options. */
export function letterReader(items: readonly Item[]): (item: Item) => string {
  const fits = (matcher: OptionMatcher): boolean => items.every((item) => matcher(item) >= 0);
  const counts = [countingFrom(0), countingFrom(1)];
  const matcher = [byLabel, byText].find(fits) ?? onlyNumbering(counts.filter(fits), items) ?? byAnyName;
  return (item) => {
    const letter = LETTERS[matcher(item)];
    if (letter !== undefined) return letter;
    throw new FileFault(`The answer ${quote(item.answer)} is none of this row's options. ${FIX}`, item.line);
  };
}

function onlyNumbering(fitting: readonly OptionMatcher[], [first]: readonly Item[]): OptionMatcher | undefined {
  if (fitting.length < 2 || !first) return fitting[0];
  throw new FileFault(`The answer ${quote(first.answer)} could count the options from 0 or from 1. ${FIX}`, first.line);
}
