import type { Plugin } from "vite";

const [USUAL, FINER] = ["oldSize*(1+.2/cutDown)", "oldSize*(1+.02/cutDown)"];

/** Pyodide's heap grows by a fifth at a time and never shrinks, and it has no setting for this. Here it grows by 2%. */
export function finerHeap(): Plugin {
  return {
    name: "kinetiq-heap",
    transform(code, id) {
      if (!id.endsWith("pyodide.asm.mjs")) return null;
      if (!code.includes(USUAL)) throw new Error("Pyodide grows its heap in another way now. Update tools/heap.ts.");
      return code.replace(USUAL, FINER);
    },
  };
}
