import { InputError } from "../../support/errors.js";
import { nearest } from "../../support/suggest.js";
import { listNames, normalName } from "../../tables/columns.js";

const PLACEHOLDER = /\{\{([^{}\n]+)\}\}|\{([^{}\n]+)\}/g;
/** What comes before the braces of `\text{cost}`, `\frac{a}{b}` or `x^{n}`. */
const BEFORE_LATEX_ARGUMENT = /(?:\\[a-zA-Z]+\*?(?:\[[^\]]*\])?(?:\{[^{}]*\})*|\^)$/;
/** A shell passes `\n` on as two characters. Before a small letter it may be LaTeX, as in `\neq`. */
const TYPED_LINE_BREAK = /(?<!\\)\\n(?![a-z])/g;
/** A reply's format is often shown as `\boxed{answer}`, which does not mean the column. */
const BEFORE_BOX = /\\(?:boxed|fbox)$/;
const NAME_LIKE = /^[\p{L}_][\p{L}\p{N}_ -]{2,}$/u;

export interface Template {
  /** The columns that it uses, as `normalName` spells them. */
  uses: ReadonlySet<string>;
  /** Placeholders that look like a column's name, but are not near any. */
  unmatched: string[];
  fill(cellOf: (name: string) => string): string;
}

/** Everything in braces that could name a column. */
export function placeholderNames(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map((match) => match[1] ?? match[2] ?? "");
}

/** Checks a template against a source's columns. `hidden` names those that would give the answer away. */
export function compileTemplate(
  typed: string,
  source: { label: string; names: readonly string[]; hidden: readonly string[] },
): Template {
  const text = typed.includes("\n") ? typed : typed.replace(TYPED_LINE_BREAK, "\n");
  const known = new Set(source.names.map(normalName));
  const hidden = new Set(source.hidden.map(normalName));
  const usable = source.names.filter((name) => name !== "" && !hidden.has(normalName(name)));
  // `nearest` allows two edits, which would turn any short word into a column such as `id`.
  const suggestible = usable.filter((name) => name.length >= 3);
  const places = new Map<number, { name: string; isLatex: boolean }>();
  const unmatched = new Set<string>();

  for (const match of text.matchAll(PLACEHOLDER)) {
    const written = (match[1] ?? match[2] ?? "").trim();
    const name = normalName(written);
    const before = text.slice(0, match.index);
    const isLatex = BEFORE_LATEX_ARGUMENT.test(before);
    if (known.has(name) && !(BEFORE_BOX.test(before) && (hidden.has(name) || name === "answer"))) {
      if (hidden.has(name)) throw refusal(`uses ${match[0]}, which would show the model the answer. Remove it.`);
      places.set(match.index, { name, isLatex });
    } else if (NAME_LIKE.test(written) && !isLatex) {
      const near = nearest(written, suggestible);
      if (near) throw refusal(`uses ${match[0]}, but ${source.label} has no such column. Did you mean {${near}}?`);
      unmatched.add(match[0]);
    }
  }
  if (places.size === 0) {
    const fix = `Put one in braces, such as {${usable.find((name) => !/id$/i.test(name)) ?? "question"}}.`;
    throw refusal(`names no column of ${source.label}, which has ${listNames(usable)}. ${fix}`);
  }
  return {
    uses: new Set([...places.values()].map(({ name }) => name)),
    unmatched: [...unmatched],
    fill: (cellOf) =>
      text.replace(PLACEHOLDER, (whole: string, _double: unknown, _single: unknown, offset: number) => {
        const place = places.get(offset);
        if (place === undefined) return whole;
        // Without its braces, 12 over 5 would read \frac125.
        return place.isLatex ? `{${cellOf(place.name)}}` : cellOf(place.name);
      }),
  };
}

function refusal(problem: string): InputError {
  return new InputError("bad-option", `--template ${problem}`);
}
