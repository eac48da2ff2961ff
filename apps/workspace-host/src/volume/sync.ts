import { execFile } from 'node:child_process';
import { open } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Returns once a file, or a directory's list of entries, is on disk. */
export async function syncPath(path: string): Promise<void> {
  await using file = await open(path);
  await file.sync();
}

/** Returns once all of the file system that holds `path` is on disk. Node has no syncfs(2). */
export async function syncFileSystem(path: string): Promise<void> {
  await promisify(execFile)('sync', ['--file-system', path]);
}
