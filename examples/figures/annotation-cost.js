// A probe's score against the tokens spent on its labels, when they are chosen actively and at random.
import { dataOr, draw, given, miniFile } from "./figure.js";

draw({
  chart: "score-vs-annotation",
  command: "verifier train",
  data: dataOr(given.isMini ? miniFile("solutions.jsonl") : "demo"),
  flags: { "--labeller": "rollouts@4", "--compare": true },
  mini: { "--labeller": "rollouts@3", "--limit": 4, "--max-tokens": 24, "--holdout": 0.15, "--seeds": 2 },
});
