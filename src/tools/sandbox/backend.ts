import type { Sandbox } from "./sandbox.js";

export type ProcessExit = "ok" | "error" | "timeout";

/** The command for one program. It must end by running the launcher, with standard input passed on. */
export interface Launch {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** What the command reads from file descriptor 3. */
  extraInput?: Uint8Array;
  /** Removes what killing the command would leave behind. */
  stop?(): Promise<void>;
}

/** One way to confine Python. */
export interface SandboxBackend {
  kind: Sandbox["kind"];
  launch(): Launch;
  /** What the command's exit status says of the program; undefined when it is the sandbox that failed. */
  ending(exitCode: number): ProcessExit | undefined;
}
