/** Joins the parts of streamed tool calls. Servers get an index wrong more often than an id or a name. */
import type { ToolCall } from "../../../runtime/prompt.js";
import { parseJson } from "../../../support/json-value.js";
import type { RequestFields } from "../fields.js";

export interface CallPart {
  index?: number | undefined;
  id?: string | undefined;
  name?: string | undefined;
  /** More of its arguments. */
  written?: string | undefined;
  extra?: RequestFields | undefined;
}

interface StreamedCall {
  index: number | undefined;
  call: ToolCall;
}

const isWhole = (json: string): boolean => json.trimEnd().endsWith("}") && parseJson(json) !== undefined;

/** Some servers send the whole arguments again after their parts. */
function once(json: string): string {
  const half = json.slice(0, json.length / 2);
  return half + half === json && isWhole(half) ? half : json;
}

/** A part that names a tool may only be repeating the name of the call that it goes on with. */
function beginsAnother({ id, name, written = "" }: CallPart, call: ToolCall): boolean {
  if (name === undefined || call.name === "") return false;
  if (name !== call.name) return true;
  if (id !== undefined && call.id !== undefined) return id !== call.id;
  return written.startsWith("{") && written !== call.arguments && isWhole(call.arguments);
}

export class StreamedCalls {
  private readonly calls: StreamedCall[] = [];

  get count(): number {
    return this.calls.length;
  }

  get all(): ToolCall[] {
    return this.calls.map(({ call }) => ({ ...call, arguments: once(call.arguments) || "{}" }));
  }

  add(part: CallPart): void {
    const { index, id, name = "", written = "", extra } = part;
    let call = this.candidateFor(part)?.call;
    if (!call || beginsAnother(part, call)) {
      call = { name: "", arguments: "" };
      this.calls.push({ index, call });
    }
    // A result could not be matched to two calls with one id, so the second goes without.
    if (id !== undefined && this.calls.every((one) => one.call.id !== id)) call.id ??= id;
    call.name ||= name;
    call.arguments += written;
    if (extra) call.extra = { ...call.extra, ...extra };
  }

  private candidateFor({ index, id, name }: CallPart): StreamedCall | undefined {
    const atIndex = this.calls.filter((one) => index === undefined || one.index === index);
    const withId = (some: StreamedCall[]) => some.findLast(({ call }) => id !== undefined && call.id === id);
    if (atIndex.length > 0) return withId(atIndex) ?? atIndex.at(-1);
    // At a new index, a part with no name is a stray one of an earlier call, unless it brings an id of its own.
    if (name !== undefined) return undefined;
    return id === undefined ? this.calls.at(-1) : withId(this.calls);
  }
}
