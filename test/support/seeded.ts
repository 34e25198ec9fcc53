import fc from "fast-check";

/** Checks a property with a fixed seed, so that a failure repeats. `PROPERTY_EFFORT=50` searches 50 times as long. */
export function holds<Values>(property: fc.IRawProperty<Values>, numRuns = 100) {
  return fc.assert(property, { seed: 1, numRuns: numRuns * Number(process.env.PROPERTY_EFFORT ?? 1) });
}
