const BINARY = "Kaydara FBX Binary";

/** three.js finds a text file's structure by counting tabs, and other programs by its braces. This makes them agree. */
export function indented(data: Uint8Array<ArrayBuffer>): ArrayBuffer {
  if (new TextDecoder().decode(data.subarray(0, BINARY.length)) === BINARY) return data.buffer;
  let depth = 0;
  const lines = new TextDecoder()
    .decode(data)
    .split(/\r\n?|\n/)
    .map((each) => {
      const line = each.trim();
      if (line.startsWith("}")) depth = Math.max(depth - 1, 0);
      else if (!/^[\w-]+:/.test(line)) return line; // a comment, or more of the value above
      const tabs = "\t".repeat(depth);
      if (line.endsWith("{")) depth++;
      return tabs + line;
    });
  return new TextEncoder().encode(lines.join("\n")).buffer;
}
