import { expect, test } from "vitest";
import { loadSpelling } from "../../src/analysis/spelling/spelling.ts";

const pairs = (text: string) => text.split(/\s+/).map((pair) => pair.split(">"));
const spelling = await loadSpelling([]);

test.each(
  pairs(`totl>total cuont>count lenght>length user_id>userId BuildUrl>BuildURL recieve>receive getUserame>getUserName
  maxPrcie>maxPrice reactivte>reactivate decodde_token>decode_token valuw>value seperator>separator colour>color
  color>colour lodahs>lodash kyName>keyName inport>import
  iterater>iterator sortedLits>sortedList getUUser>getUser config.yml>config.yaml acomodate>accommodate`),
)("%s is a slip for %s", (written, existing) => {
  expect(spelling.compare(written, existing).difference).toBe("slip");
});

test.each(
  pairs(`reactivate>deactivate unsubscribeUser>subscribeUser maxPrice>minPrice decode_token>encode_token getName>setName
  importUsers>exportUsers rowCount>colCount offsetX>offsetY apiV1>apiV2 utf8>utf16 sha1>sha256 format>formatPrice
  isValid>isInvalid rehydrate>dehydrate rerender>derender lstrip>rstrip xmin>ymin http>https encoder>encode
  subtotalCents>totalCents reqBody>resBody form>from isLte>isGte readline>deadline größe>grüße`).flatMap((pair) => [
    pair,
    pair.toReversed(),
  ]),
)("%s is not %s", (written, existing) => {
  expect(spelling.compare(written, existing).difference).toBe("different");
});

test.each(pairs("reactivte>deactivate maxPrce>minPrice decde_token>encode_token"))(
  "%s has a slip, but not one for %s",
  (written, existing) => expect(spelling.compare(written, existing).difference).toBe("different"),
);

test.each(pairs("item>items entries>entry receive>recieve"))("%s may or may not be %s", (written, existing) => {
  expect(spelling.compare(written, existing).difference).toBe("doubtful");
});

test("a word that the project uses in another name is a real word", async () => {
  const judge = async (names: string[]) => (await loadSpelling(names)).compare("loadTrie", "loadTree").difference;
  expect(await judge(["loadTrie", "loadTree"])).toBe("slip");
  expect(await judge(["loadTrie", "loadTree", "trieDepth"])).toBe("different");
});

test.each([
  ["src/utlis/date.js", "src/utils/date.js", "slip"],
  ["./helpers/date.js", "../lib/date.js", "slip"],
  ["api/v2/users.js", "api/v1/users.js", "different"],
  ["locales/fr/app.json", "locales/en/app.json", "different"],
  ["lib/decode.js", "lib/encode.js", "different"],
])("the path %s beside %s: %s", (written, existing, difference) => {
  expect(spelling.comparePaths(written, existing).difference).toBe(difference);
});
