import { reads } from "./first-error.ts";

reads(
  [
    {
      name: "an exception with a cause",
      text: `app.rb:7:in 'Object#boot': failed (RuntimeError)
\tfrom app.rb:9:in '<main>'
lib/conf.rb:2:in 'Hash#fetch': no key (KeyError)
\tfrom lib/conf.rb:2:in 'Conf.read'`,
      type: "RuntimeError",
      message: "failed",
      at: "lib/conf.rb:2",
      cause: "no key",
    },
    {
      name: "a syntax error from Prism",
      text: `main.rb:1:in 'Kernel#require': --> lib/a.rb
lib/a.rb:1: syntax error found (SyntaxError)
  1 | def a
> 2 |  x = 1 )
    |        ^ unexpected ')'
\tfrom main.rb:1:in '<main>'`,
      type: "SyntaxError",
      message: "unexpected ')'",
      at: "lib/a.rb:2",
    },
    {
      name: "a tagged Rails log",
      text: `F, [2026-03-01T10:00:00.1 #7] FATAL -- : [a1b2]
[a1b2] ActiveRecord::RecordNotFound (Couldn't find Cart):
[a1b2]
[a1b2] activerecord (7.1.2) lib/active_record/core.rb:253:in \`find'
[a1b2] app/controllers/carts_controller.rb:5:in \`show'`,
      type: "ActiveRecord::RecordNotFound",
      message: "Couldn't find Cart",
      at: "app/controllers/carts_controller.rb:5",
    },
    {
      name: "a Rails template",
      text: `ActionView::Template::Error (undefined method 'name' for nil):
    2: <%= @cart.name %>

app/views/carts/show.html.erb:2`,
      type: "ActionView::Template::Error",
      message: "undefined method 'name' for nil",
      at: "app/views/carts/show.html.erb:2",
    },
    {
      name: "rake",
      text: `rake aborted!
no rows
/app/Rakefile:2:in \`seed'
Tasks: TOP => seed`,
      type: "RuntimeError",
      message: "no rows",
      at: "/app/Rakefile:2",
    },
    {
      name: "RSpec",
      text: `Failures:

  1) Cart adds
     Failure/Error: expect(sum).to be_nil

       expected: nil
     # ./spec/cart_spec.rb:4:in \`block in <top (required)>'`,
      message: "expected: nil",
      at: "spec/cart_spec.rb:4",
      testName: "Cart adds",
    },
    {
      name: "a spec that does not load",
      text: `An error occurred while loading ./spec/a_spec.rb.
Failure/Error: Cart

NameError:
  uninitialized constant Cart
# ./spec/a_spec.rb:1:in \`<top (required)>'`,
      type: "NameError",
      message: "uninitialized constant Cart",
      at: "spec/a_spec.rb:1",
    },
    {
      name: "minitest",
      text: `  1) Failure:
Cart#test_0002_adds [test/cart_test.rb:4]:
Expected nil to be truthy.`,
      message: "Expected nil to be truthy.",
      at: "test/cart_test.rb:4",
      testName: "Cart#test_adds",
    },
    {
      name: "RuboCop",
      text: "lib/a.rb:2:3: C: [Correctable] Style/Not: Use ! instead of not.",
      type: "Style/Not",
      message: "Use ! instead of not.",
      at: "lib/a.rb:2",
    },
    {
      name: "a missing gem",
      text: "Could not find gem 'pagy' in locally installed gems.",
      type: "Bundler::GemNotFound",
      message: "Could not find gem 'pagy' in locally installed gems.",
    },
    {
      name: "a broken Gemfile",
      text: `[!] There was an error parsing \`Gemfile\`: No such option.

 #  from /app/Gemfile:3`,
      type: "Bundler::GemfileError",
      message: "No such option.",
      at: "/app/Gemfile:3",
    },
    {
      name: "a warning",
      text: "lib/a.rb:2: warning: already initialized constant A",
      message: "already initialized constant A",
      at: "lib/a.rb:2",
    },
  ],
  { language: "ruby", cause: undefined, count: 1 },
);
