// npm install ai @ai-sdk/openai-compatible, then: node examples/ai-sdk-middleware.js BASE_URL MODEL
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { streamText, wrapLanguageModel } from "ai";
import { thinkfoldMiddleware } from "thinkfold/ai-sdk";

const [baseURL, name] = process.argv.slice(2);
const server = createOpenAICompatible({ name: "server", baseURL, includeUsage: true });

const result = streamText({
  model: wrapLanguageModel({ model: server(name), middleware: thinkfoldMiddleware({ strategy: "adaptive@16" }) }),
  prompt: "What is 19 + 23?",
});
for await (const text of result.textStream) process.stdout.write(text);
const { answer, candidates } = (await result.providerMetadata).thinkfold;
console.log(`\n\n${answer} after ${candidates.length} samples`);
