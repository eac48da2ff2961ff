/** Why a file is withheld though no rule names it, and whether git's tracking it shows that it is meant to be shared. */
export interface Secret {
  reason: string;
  unlessTracked: boolean;
}

const KEY_NAME = /^(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_\w+_key)$/i;
const KEY_START =
  /^(?:\xef\xbb\xbf)?\s*(-----BEGIN (OPENSSH |RSA |DSA |EC |ENCRYPTED )?PRIVATE KEY-----|PuTTY-User-Key-File-)/;
const ENV_NAME = /^\.env(rc|[.-].+)?$|\.env$/i;
const LOGINS = /(^|\/)([._]netrc|\.pgpass|\.aws\/credentials)$/;
/** These mostly hold harmless settings, or name the variable that has the token. */
const MAY_HOLD_TOKEN = /^\.(npmrc|yarnrc\.yml|pypirc)$/;
const TOKEN = /(_auth|authToken|authIdent|password)"?[ \t]*[=:][ \t"']*[^\s"'$]/i;
const EXAMPLE = /[.-](example|sample|template|dist)\b|^(example|sample|template)\./i;

/** `head` is the start of the file. */
export function secretOf(path: string, head: Buffer): Secret | undefined {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (KEY_NAME.test(name)) return { reason: 'a private SSH key', unlessTracked: false };
  if (name === '.git-credentials') return { reason: "git's stored credentials", unlessTracked: false };
  if (KEY_START.test(head.toString('latin1', 0, 64)))
    return { reason: 'a private key', unlessTracked: !/(^|\/)\.ssh\//.test(path) };
  if (LOGINS.test(path) || (MAY_HOLD_TOKEN.test(name) && TOKEN.test(head.toString('latin1'))))
    return { reason: 'an untracked file with a password or token', unlessTracked: true };
  if (ENV_NAME.test(name) && !EXAMPLE.test(name)) return { reason: 'an untracked .env file', unlessTracked: true };
  return undefined;
}
