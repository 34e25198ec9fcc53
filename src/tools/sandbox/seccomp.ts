const ARCHITECTURES = { x64: 0xc000003e, arm64: 0xc00000b7 };

/** System calls that fail with EPERM, by their numbers. arm64 has no fork or vfork. */
const DENIED: Record<string, { x64: number; arm64?: number }> = {
  // The kernel's limit on processes does not bind root. With one process, the limits on memory and time are totals.
  clone: { x64: 56, arm64: 220 },
  clone3: { x64: 435, arm64: 435 },
  fork: { x64: 57 },
  vfork: { x64: 58 },
  // Memory that the limit on address space does not count.
  memfd_create: { x64: 319, arm64: 279 },
  memfd_secret: { x64: 447, arm64: 447 },
  shmget: { x64: 29, arm64: 194 },
  semget: { x64: 64, arm64: 190 },
  msgget: { x64: 68, arm64: 186 },
  // A new user namespace could mount scratch space of any size.
  unshare: { x64: 272, arm64: 97 },
  // Namespaces do not separate every kind of socket, nor the session's keyring.
  socket: { x64: 41, arm64: 198 },
  add_key: { x64: 248, arm64: 217 },
  request_key: { x64: 249, arm64: 218 },
  keyctl: { x64: 250, arm64: 219 },
  // These could take over bubblewrap's first process, whose death ends the sandbox.
  ptrace: { x64: 101, arm64: 117 },
  process_vm_writev: { x64: 311, arm64: 271 },
  pidfd_getfd: { x64: 438, arm64: 438 },
  // Large parts of the kernel that no exercise needs; io_uring would also get round this list.
  io_uring_setup: { x64: 425, arm64: 425 },
  bpf: { x64: 321, arm64: 280 },
  perf_event_open: { x64: 298, arm64: 241 },
  userfaultfd: { x64: 323, arm64: 282 },
  syslog: { x64: 103, arm64: 116 },
};

const LOAD = 0x20;
const JUMP_IF_EQUAL = 0x15;
const JUMP_IF_AT_LEAST = 0x35;
const RETURN = 0x06;
const NUMBER_OFFSET = 0;
const ARCHITECTURE_OFFSET = 4;
const FIRST_X32_NUMBER = 0x40000000;
const ALLOW = 0x7fff0000;
const FAIL_WITH_EPERM = 0x00050001;

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const DENY: Instruction = [RETURN, 0, 0, FAIL_WITH_EPERM];

/** The filter in classic BPF, as `bwrap --seccomp` reads it; undefined for a processor that it has no numbers for. */
export function seccompFilter(architecture: string): Uint8Array | undefined {
  if (architecture !== "x64" && architecture !== "arm64") return undefined;
  const numbers = Object.values(DENIED).flatMap((call) => call[architecture] ?? []);
  const program: Instruction[] = [
    // The 32-bit calling conventions number the same calls differently.
    [LOAD, 0, 0, ARCHITECTURE_OFFSET],
    [JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[architecture]],
    DENY,
    [LOAD, 0, 0, NUMBER_OFFSET],
    [JUMP_IF_AT_LEAST, 0, 1, FIRST_X32_NUMBER],
    DENY,
    ...numbers.flatMap((number): Instruction[] => [[JUMP_IF_EQUAL, 0, 1, number], DENY]),
    [RETURN, 0, 0, ALLOW],
  ];
  const bytes = Buffer.alloc(8 * program.length);
  program.forEach(([code, skipIfTrue, skipIfFalse, operand], index) => {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.writeUInt8(skipIfTrue, 8 * index + 2);
    bytes.writeUInt8(skipIfFalse, 8 * index + 3);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  });
  return bytes;
}
