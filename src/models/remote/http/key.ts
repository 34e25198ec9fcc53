/** Which key a server is sent. A provider's key goes to that provider, to loopback, or where the user points it by name. */
import { InputError } from "../../../support/errors.js";
import { isLoopback } from "../../../support/is-loopback.js";
import type { ServerOptions } from "../options.js";
import { providerAt } from "../providers.js";

/** The variable whose key this server gets when the user names none. */
export function defaultKeyVariable(baseUrl: string): string | undefined {
  const { protocol, hostname } = new URL(baseUrl);
  if (isLoopback(hostname.replace(/^\[|\]$/g, ""))) return "OPENAI_API_KEY";
  return protocol === "https:" ? providerAt(hostname)?.keyVariable : undefined;
}

/** Empty where there is none to send. */
export function apiKeyOf({ baseUrl, apiKey, apiKeyEnv }: ServerOptions & { baseUrl: string }): string {
  const variable = apiKeyEnv ?? defaultKeyVariable(baseUrl);
  const key = (apiKey ?? (variable && process.env[variable]) ?? "").trim();
  // The name is not repeated, as it may be a key given in its place.
  if (key === "" && apiKey === undefined && apiKeyEnv !== undefined) {
    throw new InputError(
      "bad-option",
      "The environment variable that --api-key-env names is not set. Set it to the key.",
    );
  }
  if (/[^!-~]/.test(key)) {
    throw new InputError("bad-option", `${variable} holds a space or a character that no key has. Copy it again.`);
  }
  return key;
}
