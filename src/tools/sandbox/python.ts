import { z } from "zod";
import { findPrograms, outputOf } from "./programs.js";

const installation = z.object({
  /** The real file, behind any shim, link or virtual environment. */
  executable: z.string(),
  /** The value of PYTHONHOME. */
  home: z.string(),
  standardLibrary: z.array(z.string()),
  extensionModules: z.array(z.string()),
  /** Folders of third-party packages that lie inside the standard library's. */
  packageFolders: z.array(z.string()),
});

export type Python = z.infer<typeof installation>;

const DESCRIBE = `
import glob, json, os, sys
assert sys.version_info >= (3, 9)
library = [path for path in sys.path if os.path.exists(path)]
def within(pattern):
    return [found for path in library for found in glob.glob(os.path.join(glob.escape(path), pattern))]
print(json.dumps({
    "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "home": sys.base_prefix + os.pathsep + sys.base_exec_prefix,
    "standardLibrary": library,
    "extensionModules": within("*.so"),
    "packageFolders": [path for path in within("*-packages") if os.path.isdir(path) and not os.path.islink(path)],
}))
`;

/** The first Python on the PATH that works and is new enough. */
export async function findPython(): Promise<Python> {
  for (const command of ["python3", "python"].flatMap(findPrograms)) {
    try {
      return installation.parse(JSON.parse(await outputOf(command, ["-I", "-S", "-c", DESCRIBE])));
    } catch {
      // Too old, or a shim with nothing behind it: try the next.
    }
  }
  throw new Error("install Python 3.9 or later");
}
