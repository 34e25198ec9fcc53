// Accuracy against a cap on the reasoning, beside the same samples uncut.
import { dataOr, draw } from "./figure.js";

draw({
  chart: "accuracy-vs-token-budget",
  data: dataOr("demo"),
  flags: { "--strategy": "budget@16..512", "--shuffles": 1 },
  mini: { "--strategy": "budget@4,8,16", "--max-tokens": 32 },
});
