/** The files in which git keeps a remote's URL. */
export const holdsGitUrls = (path: string): boolean =>
  /(^|\/)[^/]*\.git\/(.+\/)?(config|config\.worktree|FETCH_HEAD|logs\/HEAD|logs\/refs\/.+)$/.test(path);

const URL_CREDENTIALS = /\b(https?:\/\/)[^\s/"]*@|(:\/\/[^\s/":@]*):[^\s/"]*(?=@)/gi;
/** A proxy's address needs no scheme. */
const PROXY_CREDENTIALS = /(proxy\s*=\s*"?)[^\s/"]{0,500}@/i;
const QUERY_CREDENTIALS = /([?&][\w-]{0,40}(?:password|token|secret|key)=)[^\s&"]+/gi;
const SECRET_KEY = /^\s*(\[[^\]]*\]\s*)?(extraheader|helper|[\w-]*(pass(word)?|token|secret|api-?key))\s*=/i;

/** A git file without the credentials in its URLs, and without the settings that carry one. */
export function withoutCredentials(text: string): string {
  return text
    .split(/(?<=[^\\\r]\r?\n)/)
    .map((line) => {
      const setting = SECRET_KEY.exec(line);
      return (setting ? `${setting[1] ?? ''}${setting[1] ? '\n' : ''}` : line)
        .replace(URL_CREDENTIALS, '$1$2')
        .replace(PROXY_CREDENTIALS, '$1')
        .replace(QUERY_CREDENTIALS, '$1');
    })
    .join('');
}
