import { ApiException } from '@kubernetes/client-node';

export interface Finding {
  check: string;
  ok: boolean;
  /** What was seen. */
  message: string;
  /** What to do, if it is not ok. */
  hint?: string;
}

/** The API server's own words, without the headers that the client adds. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof ApiException)) {
    // fetch says only that it failed, and its cause says why.
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return cause?.message || cause?.code || message;
  }
  return (
    /"message":\s*"((?:[^"\\]|\\.)*)"/.exec(String(error.body))?.[1]?.replaceAll('\\"', '"') ?? `HTTP ${error.code}`
  );
}

/** `look` says what it saw, or throws what is lacking. */
export async function check(name: string, hint: string, look: () => string | Promise<string>): Promise<Finding> {
  try {
    return { check: name, ok: true, message: await look() };
  } catch (error) {
    return { check: name, ok: false, message: reasonOf(error), hint };
  }
}
