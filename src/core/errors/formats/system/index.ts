import { type Format, withDefaults } from "../format.ts";
import { apt } from "./apt.ts";
import { diff } from "./diff.ts";
import { dockerBuild, dockerDaemon, dockerStep } from "./docker.ts";
import { git } from "./git.ts";
import { kubectl, podTable } from "./kubectl.ts";
import { loader } from "./loader.ts";
import { curl, ssh } from "./network.ts";
import { osError, windowsError } from "./os-error.ts";
import { cmd, fish, posixShell, SHELL_WORDING, zsh } from "./shell.ts";
import { shellcheck, shellcheckShort } from "./shellcheck.ts";
import { signal } from "./signal.ts";
import { tap } from "./tap.ts";
import { terraform } from "./terraform.ts";

export const SYSTEM_FORMATS: readonly Format[] = withDefaults({ isPathAsTyped: true }, [
  terraform,
  apt,
  curl,
  ssh,
  diff,
  dockerStep,
  dockerBuild,
  dockerDaemon,
  git,
  kubectl,
  loader,
  podTable,
  shellcheck,
  shellcheckShort,
  signal,
  tap,
  ...withDefaults({ language: "shell", wording: SHELL_WORDING }, [zsh, fish, posixShell]),
  cmd,
  osError,
  windowsError,
]);
