/** What an adapter gives: how to read one API's request into ours, and how to write our result back in its format. */
import type { Message, ReplySettings } from "../../runtime/prompt.js";
import type { ErrorFormat } from "../error-formats.js";
import type { CompletionChoice, ReplyStream, RoutedCall } from "../run-plans.js";
import type { ClientRequest } from "./fields.js";

export interface ProtocolCall<Request extends ClientRequest = ClientRequest> extends RoutedCall {
  request: Request;
}

/** What the model that will answer can be sent. */
export interface Recipient {
  isRemote: boolean;
  /** Its server speaks the client's protocol, and so knows the fields that thinkfold does not read. */
  isNative: boolean;
}

/** A request as the core has it, apart from the fields that all protocols share. */
export interface Translation {
  messages: Message[];
  reply: ReplySettings;
  maxTokens: number | undefined;
  /** As the client wrote it. */
  effort: string | undefined;
  thinking?: boolean | undefined;
  /** The top-level fields that thinkfold does not act on. A native recipient is sent them. */
  unread: Record<string, unknown>;
  /** The names of other fields that will have no effect. */
  dropped: Set<string>;
  warnings?: string[];
}

export interface Protocol<Request extends ClientRequest = ClientRequest> {
  /** Its route, beside `/models`. */
  path: string;
  /** For the metrics and the log. */
  name: string;
  /** The `protocol` of a dialect that speaks it. Absent where every upstream is sent its fields. */
  dialect?: string;
  errors: ErrorFormat;
  /** The fields that set a reply's length, the usual one first. */
  lengthFields: readonly [string, ...string[]];
  /** Matches the event that ends a whole reply. */
  lastEvent: RegExp;
  read(body: Record<string, unknown>): Request;
  /** Each field that may hold an image or a file, with its path. */
  contents(request: Request): [at: string, content: unknown][];
  /** The field of an option, where it differs from the `wire` of that option's row. */
  fieldOf(option: string, request: Request): string | undefined;
  /** Under a cap on cost: refuses a request to pass through whose bill its size and its length do not bound. */
  checkBounded?(request: Request): void;
  /** Refuses what only the protocol's own service could do. */
  translate(request: Request, recipient: Recipient): Translation;
  whole(call: ProtocolCall<Request>, choices: readonly CompletionChoice[]): object;
  stream(call: ProtocolCall<Request>): ReplyStream;
}
