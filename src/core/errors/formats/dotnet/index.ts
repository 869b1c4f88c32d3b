import { type Format, withDefaults } from "../format.ts";
import { DOTNET_TEST_FORMATS } from "./dotnet-test.ts";
import { dotnetException, unityException } from "./exception.ts";
import { msbuild } from "./msbuild.ts";
import { pester } from "./pester.ts";
import { conciseView, normalView, POWERSHELL_WORDING, promptError } from "./powershell.ts";

export const DOTNET_FORMATS: readonly Format[] = withDefaults({ language: "csharp" }, [
  dotnetException,
  unityException,
  ...DOTNET_TEST_FORMATS,
  msbuild,
  ...withDefaults({ language: "powershell", wording: POWERSHELL_WORDING }, [
    conciseView,
    normalView,
    promptError,
    pester,
  ]),
]);
