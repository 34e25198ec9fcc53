import type { Prompt, ResponseFormat } from "../../../core/prompt.js";
import type { Fields } from "../fields.js";
import type { Address } from "../http/address.js";
import type { Reply } from "./reply.js";

/** What every route is asked for, whatever it calls these things. */
export interface Asked {
  /** The limit on length, sampling and the seed, already under the dialect's names. */
  settings: Fields;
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
  read(event: Fields, reply: Reply): void;
}

export interface ChatRoute extends Route {
  /** The part of a request that all of a prompt's samples share: its messages and tools. */
  conversation(prompt: Prompt): Fields & { messages: Fields[] };
  body(asked: Asked): Fields;
}

/** Takes text to which the chat template has been applied. */
export interface RawRoute extends Route {
  namesStop: boolean;
  /** `markers` are the delimiters of a thought, which must stay in the text even if they are control tokens. */
  body(asked: Asked, markers: readonly string[]): Fields;
  /** Applies the template to a chat request. */
  render(chat: Fields, post: (path: string, body: Fields) => Promise<Fields>): Promise<unknown>;
}

export const nonEmpty = <Item>(items: readonly Item[] | undefined): readonly Item[] | undefined =>
  items?.length ? items : undefined;
