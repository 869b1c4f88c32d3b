import { reads } from "./first-error.ts";

reads(
  [
    {
      name: "psql",
      text: `psql:q.sql:2: ERROR:  42703: column "a" does not exist
LINE 1: select a;
               ^`,
      message: 'column "a" does not exist',
      at: "q.sql:2",
    },
    {
      name: "psql's own error",
      text: "psql: error: q.sql: No such file or directory",
      message: "q.sql: No such file or directory",
    },
    {
      name: "mysql",
      text: "ERROR 1054 (42S22) at line 2 in file: 'q.sql': Unknown column 'a'",
      type: "ERROR 1054",
      message: "Unknown column 'a'",
      at: "q.sql:2",
    },
    {
      name: "sqlite3",
      text: `Parse error near line 2: no such column: a
  select a;
         ^--- error here`,
      message: "no such column: a",
    },
    {
      name: "sqlcmd",
      text: `Msg 208, Level 16, State 1, Server db1, Line 4
Invalid object name 'carts'.`,
      type: "Msg 208",
      message: "Invalid object name 'carts'.",
    },
    {
      name: "Oracle",
      text: `ERROR at line 1:
ORA-20001: no cart
ORA-01403: no data found
ORA-06512: at "SHOP.TOTAL", line 5`,
      type: "ORA-20001",
      message: "no cart",
      cause: "no data found",
    },
  ],
  { language: "sql", cause: undefined, count: 1 },
);
