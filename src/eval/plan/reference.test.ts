import { expect, test } from "vitest";
import { referenceOf } from "./reference.js";

const MODELS = ["large", "owner/name", "cons/large"];

test.each([
  ["large", "large", "single"],
  ["none/large", "large", "single"],
  ["cons@16/large", "large", "cons@16"],
  ["owner/name", "owner/name", "single"],
  ["cons@4/owner/name", "owner/name", "cons@4"],
  ["cons/large", "cons/large", "single"],
])("%s is %s by %s", (text, model, strategy) => {
  expect(referenceOf(text, MODELS)).toEqual({ model, strategy });
});

test.each(["huge", "cons@4/huge", "cons@4", "/large", ""])("%j is refused with the run's models", (text) => {
  expect(() => referenceOf(text, MODELS)).toThrow('the models are "large", "owner/name", "cons/large"');
});
