import { expect, test } from "vitest";
import { readFlags } from "./read-flags.js";

test.each([{ maxCost: 1 }, { maxQuestionCost: 1 }])("the cap %j needs the critic's prices", async (cap) => {
  await expect(readFlags({ critic: "big", ...cap })).rejects.toThrow(/critic "big" costs.*--prices/);
  const { options } = await readFlags({ critic: "big", prices: { prompt: 1, generated: 1 }, ...cap });
  expect(options.critic?.name).toBe("big");
});

test("a blank critic is refused", () => expect(readFlags({ critic: " " })).rejects.toThrow(/--critic/));
