// Accuracy against the number of samples, for a vote and for searches that a verifier guides.
import { dataOr, draw } from "./figure.js";

const strategiesTo = (n) => ["cons", "weighted", "dvts", "particle"].map((name) => `${name}@1..${n}`);

draw({
  chart: "accuracy-vs-generation-budget",
  data: dataOr("demo"),
  flags: { "--strategy": strategiesTo(16), "--verifier": "self" },
  mini: { "--strategy": strategiesTo(2), "--limit": 1 },
});
