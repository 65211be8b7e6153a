/** Starts Python with numpy and the engine, from the site's own files. */

import { unzipSync } from "fflate";
import { loadPyodide, type PyodideInterface } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { files, lockFile, totalBytes } from "virtual:runtime";

const DOWNLOAD_SHARE = 0.7; // of the wait; the rest is Python starting
const HELD = "https://held.invalid/";

export async function startPython(onProgress: (share: number) => void): Promise<PyodideInterface> {
  let received = 0;
  const count = (bytes: number) => onProgress((DOWNLOAD_SHARE * (received += bytes)) / totalBytes);
  const [interpreter, stdlib, numpy, engine] = await Promise.all([
    download(files.interpreter, count),
    download(files.stdlib, count).then(inflated),
    download(files.numpy, count).then(inflated),
    download(files.engine, count).then(inflated),
  ]);

  // Pyodide fetches its two files by fixed names. It is given the copies above, and from here on nothing is fetched.
  const held = new Map([
    [`${HELD}pyodide.asm.wasm`, new Response(interpreter, { headers: { "Content-Type": "application/wasm" } })],
    [`${HELD}python_stdlib.zip`, new Response(stdlib)],
  ]);
  self.fetch = (url) => Promise.resolve(held.get(String(url)) ?? Response.error());
  const python = await loadPyodide({ indexURL: HELD, lockFileContents: lockFile, createPyodideModule });
  held.clear();
  onProgress(0.85);

  const folder: string = python.runPython("import site; site.getsitepackages()[0]");
  for (const archive of [numpy, engine]) {
    for (const [name, data] of Object.entries(unzipSync(new Uint8Array(archive)))) {
      python.FS.mkdirTree(`${folder}/${name.slice(0, name.lastIndexOf("/"))}`);
      python.FS.writeFile(`${folder}/${name}`, data, { canOwn: true });
    }
  }
  python.runPython("import importlib; importlib.invalidate_caches()");
  onProgress(0.9);
  return python;
}

function inflated(blob: Blob): Promise<ArrayBuffer> {
  return new Response(blob.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function download(url: string, count: (bytes: number) => void): Promise<Blob> {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url} gave HTTP ${response.status}`);
  const [reader, chunks] = [response.body.getReader(), [] as BlobPart[]];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    chunks.push(chunk.value);
    count(chunk.value.length);
  }
  return new Blob(chunks);
}
