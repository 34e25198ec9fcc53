import { expect, test } from "vitest";
import { bareNames } from "../session/named-model.js";
import { readAids } from "./correction-flags.js";

const names = bareNames({});

test.each([{ maxCost: 1 }, { maxQuestionCost: 1 }])("the cap %j needs the critic's prices", async (cap) => {
  await expect(readAids({ critic: "big", ...cap }, names)).rejects.toThrow(/critic "big" costs.*--prices/);
  const { critic } = await readAids({ critic: "big", prices: { prompt: 1, generated: 1 }, ...cap }, names);
  expect(critic?.name).toBe("big");
});

test("a blank critic is refused", () => expect(readAids({ critic: " " }, names)).rejects.toThrow(/--critic/));
