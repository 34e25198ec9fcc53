import { randomUUID } from "node:crypto";
import type { SandboxBackend } from "./backend.js";
import { MAX_MEMORY_BYTES, MAX_SCRATCH_BYTES } from "./limits.js";
import { findPrograms, outputOf } from "./programs.js";
import { SUPERVISOR_ARGS, supervisedEnding } from "./supervisor.js";

const IMAGE = "docker.io/library/python:3.12-slim";
/** With room for the scratch space and the supervisor, so that the program meets its own limit first. */
const CONTAINER_BYTES = MAX_MEMORY_BYTES + 4 * MAX_SCRATCH_BYTES;

const CONFINEMENT = [
  "--network=none",
  "--ipc=none",
  "--read-only",
  `--tmpfs=/tmp:rw,noexec,nosuid,mode=1777,size=${MAX_SCRATCH_BYTES}`,
  "--user=65534:65534",
  "--cap-drop=ALL",
  "--security-opt=no-new-privileges",
  "--pids-limit=8",
  `--memory=${CONTAINER_BYTES}`,
  `--memory-swap=${CONTAINER_BYTES}`,
  "--log-driver=none",
];

export async function containerBackend(kind: "docker" | "podman"): Promise<SandboxBackend> {
  const [command] = findPrograms(kind);
  if (command === undefined) throw new Error("install it");
  // A download is the user's to start: `doctor` comes through here too.
  if ((await outputOf(command, ["image", "inspect", "--format={{.Id}}", IMAGE])).trim() === "") {
    throw new Error(`start it and run \`${kind} pull ${IMAGE}\``);
  }
  return {
    kind,
    ending: supervisedEnding,
    launch() {
      const name = `thinkfold-${randomUUID()}`;
      return {
        command,
        args: [
          ...["run", "--rm", "--interactive", "--pull=never", `--name=${name}`, ...CONFINEMENT],
          ...(kind === "podman" ? ["--read-only-tmpfs=false"] : []),
          // Both engines copy the user's proxy settings, passwords included, into a container's environment.
          ...[IMAGE, "env", "-i", "/usr/local/bin/python3", ...SUPERVISOR_ARGS],
        ],
        // For the client, which needs it to find its engine.
        env: process.env,
        stop: async () => void (await outputOf(command, ["rm", "--force", name])),
      };
    },
  };
}
