import { Mutex, messages, type PGlite, protocol } from "@electric-sql/pglite";
import { type Backend, SqlError, type Statement, type StatementResult } from "./backend.ts";

const { serialize } = protocol;

/**
 * PGlite's single connection, used by one transaction at a time. It speaks the wire protocol, so values stay raw text.
 */
export class EmbeddedSession implements Backend {
  readonly #database: PGlite;
  readonly #mutex = new Mutex();

  constructor(database: PGlite) {
    this.#database = database;
  }

  transact(statements: Statement[], modes: string[]): Promise<StatementResult[]> {
    return this.#mutex.runExclusive(async () => {
      await this.#run(`begin ${modes.join(", ")}`);
      try {
        const results: StatementResult[] = [];
        for (const { query, params } of statements) results.push(await this.#run(query, params));
        await this.#run("commit");
        return results;
      } catch (error) {
        await this.#run("rollback");
        throw error;
      }
    });
  }

  /** Runs a statement that no transaction may contain, such as VACUUM. */
  async maintain(query: string): Promise<void> {
    await this.#mutex.runExclusive(() => this.#run(query));
  }

  close(): Promise<void> {
    return this.#mutex.runExclusive(() => this.#database.close());
  }

  async #run(query: string, params: Statement["params"] = []): Promise<StatementResult> {
    if (this.#database.closed) throw new Error("the embedded database has stopped");
    const request = Buffer.concat([
      serialize.parse({ text: query }),
      serialize.bind({ values: params }),
      serialize.describe({ type: "P" }),
      serialize.execute({}),
      serialize.sync(),
    ]);
    try {
      return toStatementResult(await this.#database.execProtocolStream(request));
    } catch (error) {
      throw error instanceof messages.DatabaseError ? new SqlError(error) : error;
    }
  }
}

function toStatementResult(replies: messages.BackendMessage[]): StatementResult {
  let fields: StatementResult["fields"] = [];
  const rows: unknown[] = [];
  for (const reply of replies) {
    if (reply instanceof messages.RowDescriptionMessage) {
      fields = reply.fields.map(({ name, dataTypeID }) => ({ name, dataTypeID }));
    } else if (reply instanceof messages.DataRowMessage) {
      rows.push(reply.fields);
    } else if (reply instanceof messages.CommandCompleteMessage) {
      // A tag such as "INSERT 0 2", "SELECT 5" or "CREATE TABLE".
      const [command = "", ...rest] = reply.text.split(" ");
      const count = Number(rest.at(-1));
      return { fields, rows, command, rowCount: Number.isNaN(count) ? null : count };
    }
  }
  throw new SqlError(new Error("The statement is empty."));
}
