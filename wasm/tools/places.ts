import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const WASM = dirname(dirname(fileURLToPath(import.meta.url)));
export const REPOSITORY = dirname(WASM);
export const BUILD = join(WASM, "build");
export const PACKAGES = join(WASM, "node_modules");
export const PYODIDE = join(PACKAGES, "pyodide");
