// npm install ai, then: node examples/ai-sdk.js [MODEL]
import { generateText } from "ai";
import { thinkfold } from "thinkfold/ai-sdk";

const { text, usage, providerMetadata } = await generateText({
  model: thinkfold(process.argv[2], { strategy: "cons@8" }),
  prompt: "A baker sells 14 loaves at $3 each and spends $17 on flour. What is the profit?",
});
const { answer, confidence } = providerMetadata.thinkfold;
console.log(`${text}\n\n${answer}, with a vote share of ${confidence}, for ${usage.outputTokens} tokens`);
