/** The options of a multiple-choice question: reading them from a cell, and writing them for a model. */

import { z } from "zod";
import { listedOptions } from "../../answers/listed-options.js";
import { parseJson } from "../../support/json-value.js";

export interface Option {
  /** What the source calls it, if anything. The model always sees letters. */
  label?: string | undefined;
  text: string;
}

export const LETTERS: readonly string[] = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform((value) => String(value).trim());

const optionsSchema = z.union([
  z.array(scalar).transform(withOwnLabels),
  z.array(z.object({ label: scalar.optional(), text: scalar })),
  z
    .object({ label: z.array(scalar), text: z.array(scalar) })
    .transform(({ label, text }) => text.map((option, index) => ({ label: label[index], text: option }))),
  z.record(z.string(), scalar).transform((all) => Object.entries(all).map(([label, text]) => ({ label, text }))),
]);

const PYTHON_STRING = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"/g;
const SEPARATORS = [/\n/, /\|/, /;/, /,(?!\d{3}\b)/];

/** Two to 26 options from parsed JSON, or undefined. */
export function optionsInJson(json: unknown): Option[] | undefined {
  const options = optionsSchema.safeParse(json).data;
  return options && options.length >= 2 && options.length <= LETTERS.length ? options : undefined;
}

/** The options in a cell of JSON, a Python list, "A) x B) y" or separated text, or undefined. */
export function optionsInCell(cell: string): Option[] | undefined {
  const json = parseJson(cell);
  if (typeof json === "object") return optionsInJson(json);
  // pandas writes a list into a CSV file the way Python prints it.
  if (/^\[\s*['"].*['"]\s*\]$/s.test(cell)) {
    const strings = [...cell.matchAll(PYTHON_STRING)].map((match) => match[1] ?? match[2] ?? "");
    return optionsInJson(strings.map((text) => text.replace(/\\(['"\\])/g, "$1")));
  }
  if (/^\{.*\}$/s.test(cell)) return undefined;
  const listed = /^\(?[Aa][).:]/.test(cell) && !/[\n|]/.test(cell) ? listedOptions(`Which? ${cell}`) : undefined;
  if (listed) return optionsInJson(listed);
  const separator = SEPARATORS.find((candidate) => candidate.test(cell));
  return separator && optionsInJson(cell.split(separator).filter((text) => text.trim() !== ""));
}

/** Takes "A)", "(B)" or "c." off the texts, but only where every one starts with its own letter. */
function withOwnLabels(texts: string[]): Option[] {
  const bare = texts.map((text, index) => {
    const letter = LETTERS[index];
    // Some of AQuA's options repeat their label.
    const prefix = new RegExp(String.raw`^(?:(?:\(?${letter}\)\s*)+|${letter}[.:]\s+)`, "i");
    return prefix.test(text) ? text.replace(prefix, "") : undefined;
  });
  return (bare.every((text) => text !== undefined) ? bare : texts).map((text) => ({ text }));
}

export function optionsByLetter(options: readonly Option[]): Record<string, string> {
  return Object.fromEntries(options.map(({ text }, index) => [LETTERS[index], text.replace(/\s*\n\s*/g, " ")]));
}

export function optionLines(options: readonly Option[]): string {
  return Object.entries(optionsByLetter(options))
    .map(([letter, text]) => `(${letter}) ${text}`)
    .join("\n");
}
