import { reads } from "./first-error.ts";

reads(
  [
    {
      name: "a traceback",
      text: `lua: ./lib/cart.lua:3: no rows
stack traceback:
\t[C]: in function 'error'
\t./lib/cart.lua:3: in function 'cart.total'`,
      message: "no rows",
      at: "lib/cart.lua:3",
    },
    {
      name: "an error raised again, in a cut path",
      text: "luajit: main.lua:9: ...ng/lib/cart.lua:3: no rows",
      message: "no rows",
      at: "lib/cart.lua:3",
    },
    {
      name: "Neovim",
      text: "E5108: Error executing lua lua/cart.lua:3: no rows",
      message: "no rows",
      at: "lua/cart.lua:3",
    },
    {
      name: "busted",
      text: `Error -> spec/cart_spec.lua @ 2
cart adds
src/cart.lua:3: no rows`,
      message: "no rows",
      at: "src/cart.lua:3",
      testName: "cart adds",
    },
    {
      name: "busted's TAP",
      text: `not ok 1 - cart adds
# spec/cart_spec.lua @ 2
# Failure message: spec/cart_spec.lua:3: no rows`,
      message: "no rows",
      at: "spec/cart_spec.lua:3",
      testName: "cart adds",
    },
    {
      name: "luacheck",
      text: `Checking a.lua

    a.lua:4:7: (W211) unused variable 'a'`,
      message: "unused variable 'a'",
      at: "a.lua:4",
    },
  ],
  { language: "lua", cause: undefined, count: 1 },
);
