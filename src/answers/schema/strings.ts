/** Which strings vote as text, where case and a date's spelling make no difference, and which letter for letter. */
import { looksLiteral } from "../text-key.js";
import type { FieldRule } from "./field-rules.js";
import { isNamed } from "./names.js";
import { kindsOf, type Shape, valuesOf } from "./shapes.js";

const TIME_FORMATS = ["date", "time", "date-time", "duration"];

/** Whether the schema says how its strings are spelt. */
export function constrainsStrings(shape: Shape): boolean {
  const says = (keyword: string): boolean => valuesOf(shape, keyword).length > 0;
  return kindsOf(shape).includes("string") && ["enum", "const", "pattern", "format"].some(says);
}

export function textTestFor(field: {
  name: string;
  shapes: readonly Shape[];
  rule: FieldRule | undefined;
}): (value: string) => boolean {
  const { name, shapes, rule } = field;
  if (rule === "text" || rule === "exact") return () => rule === "text";
  const formats = shapes.flatMap((shape) => valuesOf<string>(shape, "format"));
  if (formats.some((format) => TIME_FORMATS.includes(format))) return () => true;
  if (shapes.some(constrainsStrings) || isNamed(name, "identifier")) return () => false;
  return (value) => !looksLiteral(value);
}
