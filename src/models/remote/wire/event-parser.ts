/**
 * Many servers' events differ only in their token's text. One that repeats the envelope of the last is not parsed
 * again: its text is put into the event that we already have.
 */
import { parseJson } from "../../../support/json-value.js";
import { fieldsOf, listOf, type RequestFields, textOf } from "../fields.js";

const TEXT_FIELDS = ["content", "text", "reasoning_content", "reasoning", "thinking"];
/** Where every event has a count or a time of its own, looking for an envelope is soon given up. */
const MAX_MISSES = 4;

interface Envelope {
  /** The JSON before the text, and after it. */
  head: string;
  tail: string;
  event: RequestFields;
  /** The text is `holder[field]`. */
  holder: RequestFields;
  field: string;
}

function envelopeOf(data: string, event: RequestFields): Envelope | undefined {
  const holder = fieldsOf(fieldsOf(listOf(event.choices)[0]).delta ?? event.delta);
  const field = TEXT_FIELDS.find((name) => textOf(holder[name]) !== undefined);
  if (field === undefined) return undefined;
  const literal = JSON.stringify(holder[field]);
  const at = data.indexOf(literal);
  if (at < 0 || data.includes(literal, at + 1)) return undefined;
  const [head, tail] = [data.slice(0, at), data.slice(at + literal.length)];
  // With an escape elsewhere the text may be spelled there, and what was found may be another field's.
  return head.includes("\\") || tail.includes("\\") ? undefined : { head, tail, event, holder, field };
}

function refilled({ head, tail, event, holder, field }: Envelope, data: string): RequestFields | undefined {
  const end = data.length - tail.length;
  // Comparing slices is several times as fast as startsWith.
  if (data.slice(end) !== tail || data.slice(0, head.length) !== head) return undefined;
  const text = parseJson(data.slice(head.length, end));
  if (typeof text !== "string") return undefined;
  holder[field] = text;
  return event;
}

/** Parses the events of one stream. What it gives is good only until the next. */
export class EventParser {
  private envelope: Envelope | undefined;
  private misses = 0;

  /** Undefined where the data is not JSON. */
  parse(data: string): unknown {
    const repeated = this.envelope && refilled(this.envelope, data);
    if (repeated) {
      this.misses = 0;
      return repeated;
    }
    const event = parseJson(data);
    this.envelope = ++this.misses > MAX_MISSES ? undefined : envelopeOf(data, fieldsOf(event));
    return event;
  }
}
