import { savedText } from './saved-text';

/** Why a file is withheld though no rule names it, and whether git's tracking it shows that it is meant to be shared. */
export interface Secret {
  reason: string;
  unlessTracked: boolean;
}

const KEY_NAME = /^(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_\w+_key)$/i;
/** A key may follow its certificate, or the attributes that OpenSSL writes. */
const MAY_HOLD_KEY = /^\s*(-----BEGIN |Bag Attributes|PuTTY-User-Key-File-)/;
const KEY_FILE = /\.(pem|key|crt|asc|p8)$/i;
const KEY = /^[ \t]*(-----BEGIN ([A-Z]+ )?PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File-)/m;
const ENV_NAME = /^\.env(rc)?([^a-z].*)?$|\.env(~|\.bak)?$/i;
const LOGINS = /(^|\/)([._]netrc|\.pgpass|\.aws\/credentials)$/;
/** These mostly hold harmless settings, or name the variable that has the token. */
const MAY_HOLD_TOKEN = /^\.(npmrc|yarnrc\.yml|pypirc)$/;
const TOKEN = /(_auth|authToken|authIdent|password)"?[ \t]*[=:][ \t"']*[^\s"'$]/i;
const EXAMPLE = /[._-](example|sample|template|dist)\b|^(example|sample|template)\./i;

const GITS_OWN =
  /^((?:.*?\/)?\.git(?:\/modules\/.+?|\/worktrees\/[^/]+)?)\/(objects|refs|reftable|logs|packed-refs|shallow|HEAD|index|config)(\/|$)/;

/** For a file that git itself names, such as an object or a branch, the repository that it belongs to. */
export const gitDirectoryOwning = (path: string): string | undefined => GITS_OWN.exec(path)?.[1];

/** `head` is the start of the file. */
export function secretOf(path: string, head: Buffer): Secret | undefined {
  if (gitDirectoryOwning(path)) return undefined;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (KEY_NAME.test(name)) return { reason: 'a private SSH key', unlessTracked: false };
  if (name === '.git-credentials') return { reason: "git's stored credentials", unlessTracked: false };
  if ((KEY_FILE.test(name) || MAY_HOLD_KEY.test(savedText(head.subarray(0, 128)))) && KEY.test(savedText(head)))
    return { reason: 'a private key', unlessTracked: !/(^|\/)\.ssh\//.test(path) };
  if (LOGINS.test(path) || (MAY_HOLD_TOKEN.test(name) && TOKEN.test(savedText(head))))
    return { reason: 'an untracked file with a password or token', unlessTracked: true };
  if (ENV_NAME.test(name) && !EXAMPLE.test(name)) return { reason: 'an untracked .env file', unlessTracked: true };
  return undefined;
}
