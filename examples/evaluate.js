// node examples/evaluate.js [MODEL]
import { evaluate } from "thinkfold";

const { rows, verdicts, report } = await evaluate("demo", {
  models: process.argv[2] ? [process.argv[2]] : undefined,
  strategies: ["cons@1..4", "adaptive@4"],
  out: "thinkfold-runs/example",
});
console.table(rows, ["strategy", "accuracy", "low", "high", "tokens"]);
console.log(`${verdicts[0].sentences.join(" ")}\n${report}`);
