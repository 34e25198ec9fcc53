// Accuracy against generated tokens: which way of choosing among samples gives most for its cost.
import { dataOr, draw } from "./figure.js";

const SELECTIVE = ["short", "long", "self-certainty", "think", "adaptive"];
const strategiesAt = (n) => [`cons@1..${n}`, ...SELECTIVE.map((name) => `${name}@${n}`)];

draw({
  chart: "accuracy-vs-tokens",
  data: dataOr("demo"),
  flags: { "--strategy": strategiesAt(16) },
  mini: { "--strategy": strategiesAt(4) },
});
