export interface Execution {
  /** `ok` is exit status 0. A limit on memory or processes shows as an `error` of the program. */
  status: "ok" | "error" | "timeout" | "too-much-output";
  stdout: string;
  stderr: string;
}

export interface Sandbox {
  readonly kind: "bubblewrap" | "docker" | "podman" | "none";
  /**
   * Runs a Python program. It rejects only when the sandbox itself fails, or on abort.
   * `seconds` is processor time, 3 by default; a program that only waits is stopped after ten times as long.
   */
  runPython(source: string, options?: { seconds?: number; signal?: AbortSignal | undefined }): Promise<Execution>;
}
