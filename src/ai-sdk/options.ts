import { checkOptions, namesIn, type OptionTable, type OptionValuesOf, rowsAt, rowsWith } from "../options/row.js";
import { BOOLEAN } from "../options/rules.js";
import { raisedCeiling } from "../session/options/conflicts.js";
import { type AnyOptions, OPTIONS } from "../session/options/table.js";
import { type Session, withOptions } from "../session/session.js";
import { badOption } from "../support/errors.js";
import { pick } from "../support/pick.js";
import type { SdkCall } from "./call.js";

export const PROVIDER_ROWS = rowsAt(OPTIONS, "provider");
export const MIDDLEWARE_ROWS = {
  ...rowsAt(OPTIONS, "middleware"),
  /** Whether samples are streamed, so that a strategy can cancel them part way. Default: only under `streamText`. */
  streamSamples: { rule: BOOLEAN },
};

/** As for `solve()`. A call's own settings, such as `temperature` and `maxOutputTokens`, come first. */
export interface ProviderOptions extends OptionValuesOf<typeof PROVIDER_ROWS> {}

export interface MiddlewareOptions extends OptionValuesOf<typeof MIDDLEWARE_ROWS> {}

const CALL_SETTINGS = { ...pick(OPTIONS, ["temperature", "topP", "topK", "seed"]), maxOutputTokens: OPTIONS.maxTokens };

const inCall = (name: string): string => `providerOptions.thinkfold.${name}`;

/** The model's options, then the call's settings, then its `providerOptions.thinkfold`, which `rows` limits. */
export function sessionForCall(session: Session, call: SdkCall, rows: OptionTable): Session {
  const settings = pick(call, namesIn(CALL_SETTINGS));
  checkOptions(CALL_SETTINGS, settings);
  const own: AnyOptions = call.providerOptions?.thinkfold ?? {};
  checkOptions(rowsWith(rows, "isPerCall"), own, inCall);
  const raised = raisedCeiling(own, session);
  if (raised) {
    throw badOption(
      raised,
      `${inCall(raised)} is ${own[raised]}, and the model's own is ${session[raised]}. Lower it.`,
    );
  }
  const { maxOutputTokens: maxTokens, ...sampling } = settings;
  return withOptions(session, { ...sampling, maxTokens, signal: call.abortSignal, ...own });
}
