import type { Prompt, ResponseFormat } from "../../../runtime/prompt.js";
import type { RequestFields } from "../fields.js";
import type { Address } from "../http/address.js";
import type { WireReply } from "./reply.js";

/** What every route is asked for, whatever it calls these things. */
export interface WireRequest {
  /** The limit on length, sampling and the seed, already under the dialect's names. */
  settings: RequestFields;
  stop: readonly string[];
  /** How many of the likeliest tokens to give with each one. */
  logprobs: number | undefined;
  responseFormat: ResponseFormat | undefined;
}

export interface Route {
  path(address: Address): string;
  framing: "events" | "lines";
  /** Absent where it takes any stop string. */
  takesStop?(stop: string): boolean;
  /** It has `n`. */
  takesChoices?: boolean;
  read(event: RequestFields, reply: WireReply): void;
}

export interface ChatRoute extends Route {
  /** The part of a request that all of a prompt's samples share: its messages and tools. */
  conversation(prompt: Prompt): RequestFields & { messages: RequestFields[] };
  /** Of a message's name and unknown fields, those that it has a place for. Absent where it sends them all. */
  messageFields?: readonly string[];
  body(asked: WireRequest): RequestFields;
  /** The last word on the whole request, with the names of the fields that it had to leave out. */
  complete?(body: RequestFields): { body: RequestFields; leftOut: string[] };
}

/** Takes text to which the chat template has been applied. */
export interface RawRoute extends Route {
  namesStop: boolean;
  /** It can be told to keep a thought's delimiters where they are control tokens. */
  keepsMarkers: boolean;
  /** `markers` are the delimiters of a thought, which must stay in the text even if they are control tokens. */
  body(asked: WireRequest, markers: readonly string[]): RequestFields;
  /** Applies the template to a chat request. */
  render(chat: RequestFields, post: (path: string, body: RequestFields) => Promise<RequestFields>): Promise<unknown>;
}

export const nonEmpty = <Item>(items: readonly Item[] | undefined): readonly Item[] | undefined =>
  items?.length ? items : undefined;
