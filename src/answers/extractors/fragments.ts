import { hasProse } from "../math/tokens.js";

/** A stretch of maths in prose, with or without delimiters. */
export interface Fragment {
  text: string;
  start: number;
  end: number;
}

const DELIMITED =
  /\$\$([^$]{1,1000})\$\$|\\\[((?:[^\\]|\\[^[\]]){1,1000})\\\]|\\\(((?:[^\\]|\\[^()]){1,1000})\\\)|(?<!\\)\$((?:\\.|[^$\\\n]){1,1000})\$(?!\d)/g;
const WORD = /(?:\\(?:text\w{0,6}|mbox|mathrm)\{[^{}\n]{0,200}\}|\\[!,] ?|\S)+|\n/g;
const OPERATOR_AT_END = /[-+*/^=<>×÷·−≈≤≥±∪(,[{&]$|^x$|\\[a-z\\]{1,12}$/;
const OPERATOR_AT_START = /^(?:[+*/^=<>×÷·≈≤≥±∪)\]}&\\]|[-−x]$|!=)/;
/** Words that belong to the number before them. */
const NUMBER_SUFFIX = /^(?:%|percent|pct|hundred|thousand|million|billion|trillion|[ap]\.?m\b)/i;

/** The maths in a short text, in order. */
export function findFragments(text: string): Fragment[] {
  const fragments: Fragment[] = [];
  const pattern = new RegExp(DELIMITED);
  let position = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const inline = match[4];
    // Between two prices there is prose, and the second dollar sign may open real maths.
    if (inline !== undefined && /^\d/.test(inline) && hasProse(inline)) {
      pattern.lastIndex = match.index + 1;
      continue;
    }
    fragments.push(...plainFragments(text.slice(position, match.index), position));
    position = match.index + match[0].length;
    const content = (match[1] ?? match[2] ?? match[3] ?? inline ?? "").trim();
    const suffix = /^ ?(?:%|percent\b)/.test(text.slice(position, position + 9)) ? "%" : "";
    if (content) fragments.push({ text: content + suffix, start: match.index, end: position });
  }
  return [...fragments, ...plainFragments(text.slice(position), position)];
}

/** Runs of words that look like maths and are held together by operators or open brackets. */
function plainFragments(text: string, offset: number): Fragment[] {
  const runs: Fragment[] = [];
  let run: Fragment | undefined;
  let previous = "";
  const unstyled = text.replace(/(?<![\w)])\*\*|\*\*(?![\w(])/g, "  ");
  for (const match of unstyled.matchAll(WORD)) {
    const word = mathPart(match[0]);
    const start = offset + match.index;
    const end = start + (word || match[0]).length;
    const suffix = run && /\d$/.test(previous) ? NUMBER_SUFFIX.exec(match[0])?.[0] : undefined;
    if (run && (suffix || (word && continues(run.text, previous, word)))) {
      run.text += ` ${suffix ?? word}`;
      run.end = end;
    } else {
      run = word ? { text: word, start, end } : undefined;
      if (run) runs.push(run);
    }
    if (word !== match[0]) run = undefined;
    previous = match[0];
  }
  return runs
    .map(trimmed)
    .filter((fragment) =>
      /[\d\\π∞¼-¾]|\b(?:pi|sin|cos|tan|ln|log|sqrt)\b|\w ?[+/^=<>] ?\w|\w - \w/.test(fragment.text),
    );
}

/** The word if it is maths, or its leading number if words are attached to that: "5-year", "$3/hour". */
function mathPart(word: string): string {
  if (word === "\n" || /^(?:and|or|times|plus|percent|degrees?|I|[A-Z]:)[.,]?$/i.test(word.replace(/^i$/, "j")))
    return "";
  // Digits inside a name such as "H2O" or "GPT4" are not a number.
  if (/^[A-Z]{2,}-?\d|^[A-Z]\d+[A-Z]|'[a-z]/.test(word)) return "";
  if (!hasProse(word) && !/^\d{1,9}(?:st|nd|rd|th)\b/.test(word)) return word;
  return /^[(-]{0,2}[$€£]?\.?\d[\d,.]{0,40}%?/.exec(word)?.[0] ?? "";
}

function continues(run: string, previous: string, word: string): boolean {
  const isOpen = openBrackets(run.slice(-200)) > 0 || (run.includes("\\begin") && !run.includes("\\end"));
  if (isOpen) return true;
  if (/[.,;:]$/.test(previous)) return false;
  if (OPERATOR_AT_END.test(previous) || OPERATOR_AT_START.test(word)) return true;
  if (/^(?:sin|cos|tan|log|ln|sqrt)$/.test(previous) || /^(?:pi\b|π|sqrt|√|U$|-\d+ ?=)/.test(word) || previous === "U")
    return true;
  // "1 1/2" and "1 000".
  return /^-?\d+$/.test(previous) && /^(?:\d+\/\d|[¼-¾]|\d{3}\b)/.test(word);
}

function openBrackets(text: string): number {
  return text.split(/[([{]/).length - text.split(/[)\]}]/).length;
}

/** Drops the sentence's punctuation, a list's bullet, a dangling operator, and a bracket whose partner is out in the prose. */
function trimmed(fragment: Fragment): Fragment {
  let text = fragment.text.replace(/^(?:[-*•#>:]{1,4} |["'“*_]{1,2})|[-+/=.,;:?"'”*_ ]{1,6}$/g, "");
  // In prose, "!" after a lone number is excitement, not a factorial.
  if (/^[$\d,.]{1,30}!$/.test(text)) text = text.slice(0, -1);
  const open = openBrackets(text);
  if (open > 0) text = text.replace(/^\(/, "");
  if (open < 0) text = text.replace(/[)}]$/, "");
  return { ...fragment, text };
}
