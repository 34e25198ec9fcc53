import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { apiKeyOf } from "./key.js";

beforeEach(() => {
  for (const name of ["OPENAI", "ANTHROPIC", "DEEPSEEK", "OPENROUTER", "GEMINI", "AZURE_OPENAI", "GROQ"])
    vi.stubEnv(`${name}_API_KEY`, name);
});
afterEach(() => vi.unstubAllEnvs());

test.each([
  ["https://api.openai.com/v1", "OPENAI"],
  ["https://eu.api.openai.com/v1", "OPENAI"],
  ["https://API.Anthropic.com/v1", "ANTHROPIC"],
  ["https://api.deepseek.com", "DEEPSEEK"],
  ["https://openrouter.ai/api/v1", "OPENROUTER"],
  ["https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI"],
  ["https://storage.googleapis.com/v1", ""],
  ["https://team.openai.azure.com/openai/v1", "AZURE_OPENAI"],
  ["https://team.eastus.cloudapp.azure.com/v1", ""],
  ["https://api.groq.com/openai/v1", "GROQ"],
  ["http://localhost:8000/v1", "OPENAI"],
  ["http://127.0.0.2:8000/v1", "OPENAI"],
  ["http://[::1]:8000/v1", "OPENAI"],
  ["https://llm.example.com/v1", ""],
  ["http://192.168.1.20:8000/v1", ""],
  ["http://api.openai.com/v1", ""],
  ["https://api.openai.com.example.com/v1", ""],
  ["https://example.com/api.openai.com", ""],
  ["http://127.0.0.1.example.com/v1", ""],
])("unasked, %s gets the key %j", (baseUrl, key) => {
  expect(apiKeyOf({ baseUrl })).toBe(key);
});

test("a key goes wherever the user points it by name", () => {
  expect(apiKeyOf({ baseUrl: "https://llm.example.com/v1", apiKeyEnv: "OPENAI_API_KEY" })).toBe("OPENAI");
  expect(apiKeyOf({ baseUrl: "https://api.openai.com/v1", apiKey: "own" })).toBe("own");
});
