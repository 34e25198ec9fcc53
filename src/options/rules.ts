/** What an option's value may be. `--help` loads this file, so its checks are plain functions and not zod's. */
import { suggestion } from "../support/suggest.js";

export interface Rule<Value = unknown> {
  /** Completes "It must be …". */
  wanted: string;
  accepts(value: unknown): value is Value;
  /** Turns a flag's text into a value, or throws an error that says what to type. Default: the text is the value. */
  parse?(text: string): unknown;
  /** What follows its flag in the help, such as `<n>`, or "" for a switch. Default: `<name>`. */
  placeholder?: string;
  /** Its flag may be repeated, and gives an array. */
  repeats?: boolean;
  /** All that it accepts, where that is a short list. */
  words?: readonly string[];
}

export function rule<Value>(wanted: string, accepts: (value: unknown) => boolean, parse?: Rule["parse"]): Rule<Value> {
  return { wanted, accepts: accepts as Rule<Value>["accepts"], ...(parse && { parse }) };
}

export const isText = (value: unknown): value is string => typeof value === "string" && value.trim() !== "";
export const isFunction = (value: unknown): boolean => typeof value === "function";

export function isListOf(value: unknown, accepts: (item: unknown) => boolean, minLength = 1): value is unknown[] {
  return Array.isArray(value) && value.length >= minLength && [...value].every((item) => accepts(item));
}

export function anyTest(...tests: ((value: unknown) => boolean)[]): (value: unknown) => boolean {
  return (value) => tests.some((test) => test(value));
}

export function arrayOf<List>(wanted: string, accepts: (item: unknown) => boolean, minLength = 1): Rule<List> {
  return { ...rule<List>(wanted, (value) => isListOf(value, accepts, minLength)), repeats: true };
}

function parseNumber(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new Error("Give a number.");
  return Number(text);
}

export function numberWhere(wanted: string, holds: (value: number) => boolean): Rule<number> {
  const accepts = (value: unknown): boolean => Number.isFinite(value) && holds(value as number);
  return { ...rule<number>(wanted, accepts, parseNumber), placeholder: "<n>" };
}

export function between(min: number, max: number): Rule<number> {
  return numberWhere(`a number from ${min} to ${max}`, (value) => value >= min && value <= max);
}

export function wholeNumber(min: number, max: number): Rule<number> {
  const holds = (value: number): boolean => Number.isInteger(value) && value >= min && value <= max;
  return numberWhere(`a whole number from ${min} to ${max}`, holds);
}

function parseWord(text: string, words: readonly string[]): string {
  const word = text.toLowerCase();
  if (!words.includes(word)) throw new Error(suggestion(word, words));
  return word;
}

export function oneOf<Word extends string>(words: readonly Word[]): Rule<Word> {
  const parse = (text: string): string => parseWord(text, words);
  return { ...rule<Word>(`one of ${words.join(", ")}`, (value) => words.includes(value as Word), parse), words };
}

export const POSITIVE = numberWhere("a number above 0", (value) => value > 0);
export const STRING = rule<string>("a string", (value) => typeof value === "string");
export const TEXT = rule<string>("a non-empty string", isText);
export const NAMES = arrayOf<string[]>("a list of names", STRING.accepts, 0);
export const BOOLEAN: Rule<boolean> = {
  ...rule<boolean>("true or false", (value) => typeof value === "boolean"),
  parse: (text) => parseWord(text, ["on", "off"]) === "on",
  placeholder: "",
};
