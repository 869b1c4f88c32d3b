import { type Format, withDefaults } from "../format.ts";
import { mysql } from "./mysql.ts";
import { oracle } from "./oracle.ts";
import { postgres, psqlClient } from "./postgres.ts";
import { sqlServer } from "./sql-server.ts";
import { sqlite } from "./sqlite.ts";

export const SQL_FORMATS: readonly Format[] = withDefaults({ language: "sql" }, [
  postgres,
  psqlClient,
  mysql,
  sqlite,
  sqlServer,
  oracle,
]);
