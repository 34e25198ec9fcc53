/** Reads a response's events as JSON objects, up to its `[DONE]` or the first that is not one. */
import type { HttpHeaders } from "../../../support/http.js";
import { isObject, parseJson } from "../../../support/json-value.js";
import type { RequestFields } from "../fields.js";
import { type Framing, framingFor } from "./framing.js";

const MAX_BYTES_AN_EVENT = 16 * 2 ** 20;

export class EventReader {
  readonly contentType: string;
  isDone = false;
  /** Going on would leave a hole in the text. */
  isGarbled = false;
  private readonly framing: Framing;
  private bytesSinceEvent = 0;

  constructor(headers: HttpHeaders, usual: "events" | "lines", onEvent: (event: RequestFields) => void) {
    this.contentType = headers["content-type"] ?? "";
    this.framing = framingFor(this.contentType, usual, (data) => {
      this.bytesSinceEvent = 0;
      if (this.isDone || this.isGarbled || data === "") return;
      const event = data === "[DONE]" ? undefined : parseJson(data);
      if (isObject(event)) onEvent(event);
      else if (data === "[DONE]") this.isDone = true;
      else this.isGarbled = true;
    });
  }

  feed(chunk: Buffer): void {
    this.bytesSinceEvent += chunk.length;
    this.framing.feed(chunk);
    this.isGarbled ||= this.bytesSinceEvent > MAX_BYTES_AN_EVENT;
  }

  end(): void {
    this.framing.end();
  }
}
