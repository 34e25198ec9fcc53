/** Reads a server's JSON without trusting its shape. A schema on every streamed token would cost more than all else. */
import { isObject } from "../../support/json-value.js";

export type RequestFields = Record<string, unknown>;

const NO_FIELDS: RequestFields = Object.freeze({});

export const fieldsOf = (value: unknown): RequestFields => (isObject(value) ? value : NO_FIELDS);

export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

/** Undefined for an empty string too. */
export const textOf = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

export const countOf = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;

/** Later layers win. Objects that two layers both have, such as Ollama's `options`, are joined. */
export function mergedFields(...layers: (RequestFields | undefined)[]): RequestFields {
  const all: RequestFields = {};
  for (const layer of layers) {
    for (const name in layer) {
      const value = layer[name];
      if (value === undefined || name === "__proto__") continue;
      const earlier = all[name];
      all[name] = isObject(value) && isObject(earlier) ? { ...earlier, ...value } : value;
    }
  }
  return all;
}
