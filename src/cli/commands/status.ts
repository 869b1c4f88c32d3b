import { configPath } from "../../client/config.ts";
import { openRoot } from "../../relay/root.ts";
import { checkKey, hasSignInEnded } from "../stored-keys.ts";
import { oneLine, print } from "../terminal.ts";

export async function status(options: { root?: string; json?: boolean }): Promise<void> {
  // It may be run anywhere, and not every folder can be a checkout.
  const root = await (options.root ? openRoot(options.root) : openRoot(undefined).catch(() => undefined));
  const { account, self } = await checkKey(root);
  const isSignInOver = account.workspace !== undefined && (await hasSignInEnded(account.origin));
  const source = account.workspace === undefined ? "DEJABUG_API_KEY" : configPath();
  const workspace = account.workspace ?? self.workspace;

  const remedy = workspace === self.workspace ? "" : ": not this key's workspace. See `dejabug workspace use`";
  const lines = {
    Gateway: account.origin,
    Account: self.email,
    Workspace: `${self.workspace} (${self.role})`,
    Key: `${self.credential} from ${source}${self.expires_at ? `, until ${self.expires_at.slice(0, 10)}` : ""}`,
    ...(isSignInOver && { "Sign-in": "It has ended, though this key still works. Run `dejabug login`." }),
    Scopes: self.scopes.join(", "),
    ...(root && { Checkout: `${root.path} is in ${workspace}${remedy}` }),
  };
  const checkout = root ? { root: root.path, workspace } : null;
  const prose = Object.entries(lines).map(([name, value]) => name.padEnd(11) + oneLine(value));
  print(options, { gateway: account.origin, ...self, source, sign_in_ended: isSignInOver, checkout }, prose.join("\n"));
}
