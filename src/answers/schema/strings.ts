/** Which strings vote as text, where case and a date's spelling make no difference, and which letter for letter. */
import type { FieldRule } from "./field-rules.js";
import { isNamed } from "./names.js";
import { kindsOf, type Shape, valuesOf } from "./shapes.js";

const TIME_FORMATS = ["date", "time", "date-time", "duration"];
const MARKS_OF_CODE = /[{}[\]<>=*|\\_`~^@]|:\/\//;
/** A leading zero, a path, or digits among letters of both cases. */
const MARKS_OF_ID = /^0\d+$|^[./]|\p{L}\/[^/.]{1,100}[/.]|\p{Ll}\d+\p{Lu}|\p{Lu}\d+\p{Ll}|\d\p{Ll}\p{Lu}\p{L}/u;

/** There a capital or a mark may be the whole difference. */
const looksLiteral = (text: string): boolean =>
  MARKS_OF_CODE.test(text) || (!/\s/.test(text) && MARKS_OF_ID.test(text));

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
