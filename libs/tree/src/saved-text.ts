/** The text of a file that a person saved: UTF-8, or UTF-16 with its mark, as PowerShell saves it. */
export function savedText(bytes: Uint8Array, options?: { fatal: boolean }): string {
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.subarray(0, 2).join()];
  return new TextDecoder(encoding, options).decode(bytes);
}
