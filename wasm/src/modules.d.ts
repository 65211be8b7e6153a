declare module "virtual:runtime" {
  export const files: Record<"interpreter" | "stdlib" | "numpy" | "engine", string>;
  export const totalBytes: number;
  export const lockFile: import("pyodide").Lockfile;
}

declare module "pyodide/pyodide.asm.mjs" {
  const create: NonNullable<Parameters<typeof import("pyodide").loadPyodide>[0]>["createPyodideModule"];
  export default create;
}

/** Workers have this, and pages do not. */
declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

declare module "virtual:mannequin" {
  export const glbUrl: string;
  export const facts: Omit<import("./engine/calls.ts").Model, "rest" | "surface"> & {
    rest: number[];
    surface: { nodes: number[]; matrices: number[] };
  };
}
