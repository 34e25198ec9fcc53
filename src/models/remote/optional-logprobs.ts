/**
 * Logprobs that are welcome but not needed. A request that is refused with them is sent again with fewer and then with
 * none, and what got through is remembered. llama.cpp refuses them only beside tools, so those are counted apart.
 */

import type { Measures } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import { LOGPROB_SIGNALS } from "./traits.js";

/** The most that several hosted APIs list. */
const FEW = 5;

export const NAMES_LOGPROBS = /log.?prob|n_probs/i;

export const needsLogprobs = (measures: Measures | undefined): boolean =>
  measures?.named?.some((name) => LOGPROB_SIGNALS.includes(name)) ?? false;

export const wantsLogprobs = (measures: Measures | undefined): boolean =>
  measures?.optionalLogprobs === true && !needsLogprobs(measures);

/** What to try after a request with this many alternatives was refused. */
export const fewerThan = (alternatives: number): number => (alternatives > FEW ? FEW : 0);

export const requestKindOf = ({ tools }: Prompt): "tools" | "plain" => (tools?.length ? "tools" : "plain");
