import fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { InputError } from "../support/errors.js";
import { STRATEGIES } from "./registry.js";
import { parseStrategy } from "./spec.js";

test.each([
  ["cons@16", "cons", { n: 16 }],
  [" Cons @ 3 : Temperature = .5 ", "cons", { n: 3, temperature: 0.5 }],
  ["single:temperature=0", "single", { temperature: 0 }],
  ["GREEDY@1", "greedy", {}],
])("reads %j", (typed, name, options) => {
  expect(parseStrategy(typed)).toMatchObject({ definition: { name }, options });
});

test.each(STRATEGIES.filter(({ staged }) => !staged).map((definition) => [definition.name, definition]))(
  "%s alone takes its defaults",
  (name, { size }) => {
    const chosen = parseStrategy(name);
    expect([chosen.definition.name, chosen.options.n]).toEqual([name, size?.default]);
  },
);

test.each([
  ["cosn@8", "unknown-strategy", 'Did you mean "cons"?'],
  ["", "unknown-strategy", "Use one of"],
  ["constructor", "unknown-strategy", "no strategy"],
  ["cons@0", "bad-option", "whole number from 1"],
  ["cons@-2", "bad-option", "whole number from 1"],
  ["cons@2.5", "bad-option", "whole number from 1"],
  ["cons@0x10", "bad-option", "whole number from 1"],
  ["cons@", "bad-option", "whole number from 1"],
  ["cons@99999999999", "bad-option", "whole number from 1"],
  ["single@4", "bad-option", "cons@n"],
  ["cons:temprature=1", "bad-option", 'Did you mean "temperature"?'],
  ["cons:__proto__=1", "bad-option", "no option"],
  ["greedy:temperature=1", "bad-option", "no option"],
  ["cons:temperature", "bad-option", "temperature=VALUE"],
  ["cons:temperature=1=2", "bad-option", "temperature=VALUE"],
  ["cons:temperature=", "bad-option", "number from 0"],
  ["cons:temperature=-1", "bad-option", "number from 0"],
  ["cons:temperature=1,temperature=2", "bad-option", "twice"],
])("refuses %j", (typed, code, advice) => {
  expect(() => parseStrategy(typed)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(advice) }),
  );
});

test("a written spec reads back in any letter case, and so does the spec that is reported", () => {
  holds(
    fc.property(fc.integer({ min: 1, max: 4096 }), fc.nat(200), fc.gen(), (n, hundredths, pick) => {
      const temperature = hundredths / 100;
      const typed = pick(fc.mixedCase, fc.constant(`cons@${n}:temperature=${temperature}`));
      const { options, spec } = parseStrategy(typed);
      expect(options).toMatchObject({ n, temperature });
      expect(parseStrategy(spec).options).toEqual(options);
    }),
  );
});

test("any text gives usable options or one short line of advice", () => {
  const pieces = fc.constantFrom(..."@:=,+.- \n\u001b019e", "temperature", "toString", "NaN", "9".repeat(400));
  const names = fc.constantFrom("", "cons@", "cons:temperature=", ...STRATEGIES.map(({ name }) => name));
  holds(
    fc.property(names, fc.string({ unit: pieces, maxLength: 6 }), (name, rest) => {
      let options = {};
      try {
        options = parseStrategy(name + rest).options;
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        expect(error.message).toMatch(/^\P{Cc}{10,600}$/u);
        return;
      }
      expect(Object.values(options).filter((value) => typeof value === "number" && !Number.isFinite(value))).toEqual(
        [],
      );
      expect(Number.isInteger(options.n ?? 1)).toBe(true);
    }),
    1000,
  );
});
