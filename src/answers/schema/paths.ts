/** Paths to the fields of a JSON value, such as `order.items[0].qty`. */
import { parseJson } from "../../support/json-value.js";

/** A property's name, a place in a list, or null for every item of one. */
export type PathStep = string | number | null;

export function pathTo(parent: string, step: PathStep): string {
  if (typeof step !== "string") return `${parent}[${step ?? ""}]`;
  if (!/^[^.[\]"]+$/.test(step)) return `${parent}[${JSON.stringify(step)}]`;
  return parent === "" ? step : `${parent}.${step}`;
}

/** Undefined unless the path is one that `pathTo` writes. */
export function pathStepsOf(path: string): PathStep[] | undefined {
  const found = path.matchAll(/\.?([^.[\]"]+)|\[(\d*)\]|\[("(?:[^"\\]|\\.)*")\]/gy);
  const steps = [...found].map(([, name, place, quoted]): PathStep => {
    if (place !== undefined) return place === "" ? null : Number(place);
    return name ?? String(parseJson(quoted as string));
  });
  return steps.reduce(pathTo, "") === path ? steps : undefined;
}
