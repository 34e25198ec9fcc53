import { InputError } from "../../core/errors.js";
import type { Connection, ConnectOptions, Model } from "../../core/model.js";
import type { ServerOptions } from "./options.js";

export class RemoteModel implements Model {
  constructor(
    readonly name: string | undefined,
    readonly options: ServerOptions & { baseUrl: string },
    readonly lens?: Model,
  ) {}

  async connect(_options: ConnectOptions): Promise<Connection> {
    throw new InputError("unsupported", "Remote models are not built yet.");
  }

  async close(): Promise<void> {}
}
