import { digest } from "../../support/digest.js";
import { withoutOneOffs } from "../../verifiers/identity.js";
import { ANSWER_RULES } from "./reread.js";

/** Changes with anything that changes a measurement. With a user's function, a dot and a random part follow. */
export function cellKey(parts: readonly unknown[]): string {
  const whole = JSON.stringify([ANSWER_RULES, parts]);
  const lasting = withoutOneOffs(whole);
  return lasting === whole ? digest(whole) : `${digest(lasting)}.${digest(whole)}`;
}

/** Equal for the shards of one run. */
export const lastingPart = (key: string): string => key.replace(/\..*/, "");
