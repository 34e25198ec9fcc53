// node examples/solve.js [MODEL]
import { solve } from "thinkfold";

const result = await solve("A baker sells 14 loaves at $3 each and spends $17 on flour. What is the profit?", {
  model: process.argv[2],
  strategy: "adaptive@16",
  maxTotalTokens: 4000,
});
console.log(`${result.answer}, with a vote share of ${result.confidence}, for ${result.usage.generatedTokens} tokens`);
