/** One connection to a server, which is opened again when the server has closed it. */
import type { Socket } from "node:net";
import type * as undici from "undici";
// The package's entry would load a whole fetch, and make its own agent the one that the program's `fetch` uses.
import buildConnector from "undici/lib/core/connect.js";
import Client from "undici/lib/dispatcher/client.js";

type Connector = undici.buildConnector.connector;

/** Lines that share one can resume each other's TLS sessions. */
export const newConnector = (): Connector => buildConnector({});

export class HttpConnection {
  readonly client: undici.Client;
  private opening: Socket | undefined;

  constructor(origin: string, connector: Connector) {
    const connect: Connector = (options, done) => {
      // It gives the socket, though its type does not say so.
      this.opening = connector(options, (...outcome) => {
        this.opening = undefined;
        done(...outcome);
      }) as Socket | undefined;
    };
    // Calls keep their own time.
    this.client = new Client(origin, { connect, headersTimeout: 0, bodyTimeout: 0 });
  }

  close(): Promise<void> {
    const closed = this.client.destroy();
    // The client would leave a handshake to time out, which keeps the program from exiting.
    this.opening?.destroy(new Error("The connection is no longer needed."));
    return closed;
  }
}
