import type { DialectName } from "./options.js";

interface Provider {
  host: RegExp;
  dialect: DialectName;
  /** The environment variable that its own clients read the key from. */
  keyVariable: string;
}

const PROVIDERS: readonly Provider[] = [
  // OpenAI's regional hosts, such as eu.api.openai.com, take the same keys.
  { host: /^(?:[a-z]+\.)?api\.openai\.com$/, dialect: "openai", keyVariable: "OPENAI_API_KEY" },
  { host: /^api\.anthropic\.com$/, dialect: "anthropic", keyVariable: "ANTHROPIC_API_KEY" },
  { host: /^generativelanguage\.googleapis\.com$/, dialect: "gemini", keyVariable: "GEMINI_API_KEY" },
  {
    host: /^[\w-]+\.(?:openai|cognitiveservices|services\.ai)\.azure\.com$/,
    dialect: "azure",
    keyVariable: "AZURE_OPENAI_API_KEY",
  },
  { host: /^api\.groq\.com$/, dialect: "groq", keyVariable: "GROQ_API_KEY" },
  { host: /^api\.deepseek\.com$/, dialect: "deepseek", keyVariable: "DEEPSEEK_API_KEY" },
  { host: /^openrouter\.ai$/, dialect: "openrouter", keyVariable: "OPENROUTER_API_KEY" },
];

export function providerAt(hostname: string): Provider | undefined {
  return PROVIDERS.find(({ host }) => host.test(hostname));
}
