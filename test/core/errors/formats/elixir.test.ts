import { reads } from "./first-error.ts";

reads(
  [
    {
      name: "an exception in a dependency",
      text: `** (Ecto.NoResultsError) expected one result

from c in Cart

    (ecto 3.11.0) lib/ecto/repo.ex:9: Ecto.Repo.one!/3
    (shop 0.1.0) lib/cart.ex:3: Cart.get/1`,
      type: "Ecto.NoResultsError",
      message: "expected one result",
      at: "lib/cart.ex:3",
    },
    {
      name: "an exit that carries an exception",
      text: `** (exit) exited in: GenServer.call(S, :get, 5000)
    ** (EXIT) an exception was raised:
        ** (RuntimeError) no rows
            lib/s.ex:5: S.handle_call/3
    lib/main.ex:2: Main.run/0`,
      type: "RuntimeError",
      message: "no rows",
      at: "lib/s.ex:5",
    },
    {
      name: "a compile error before 1.15",
      text: "** (CompileError) lib/cart.ex:3: undefined function tax/1",
      type: "CompileError",
      message: "undefined function tax/1",
      at: "lib/cart.ex:3",
    },
    {
      name: "a compile error since",
      text: `    error: undefined function tax/1
    │
    └─ lib/cart.ex:3:3: Cart.total/1

** (CompileError) lib/cart.ex: cannot compile module Cart (errors have been logged)`,
      type: "CompileError",
      message: "undefined function tax/1",
      at: "lib/cart.ex:3",
    },
    {
      name: "ExUnit",
      text: `  1) test adds (CartTest)
     test/cart_test.exs:4
     Expected truthy, got false
     code: assert ok
     stacktrace:
       test/cart_test.exs:5: (test)`,
      message: "Expected truthy, got false",
      at: "test/cart_test.exs:5",
      testName: "CartTest > adds",
    },
    {
      name: "missing dependencies",
      text: `Unchecked dependencies for environment dev:
* jason (Hex package)
  the dependency is not available
** (Mix) Can't continue due to errors on dependencies`,
      type: "Mix",
      message: "jason: the dependency is not available",
    },
  ],
  { language: "elixir", cause: undefined, count: 1 },
);
