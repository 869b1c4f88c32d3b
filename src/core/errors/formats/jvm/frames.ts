import { toFrame } from "../../frame.ts";
import type { Frame } from "../../recognition.ts";

const LOADER_AND_MODULE = /(?:[\w.@+-]{0,80}\/){0,2}/.source;
/** Kotlin's test names may hold spaces. One before the bracket would make this a JavaScript frame. */
const METHOD = /(?<owner>[\w$]+(?:\.[\w$]+){0,20}(?:\/0x\w+|\/\d+)?)\.(?<method>[^.()]{0,200}[^.()\s])/.source;
const SOURCE =
  /\((?:(?<file>[\w$ -]+\.[a-z]{2,6})(?::(?<line>-?\d+))?|Native Method|Unknown Source|<\w+>|[\w$ -]*:\d+)\)/.source;
export const CALL = LOADER_AND_MODULE + METHOD + SOURCE;

/** JUnit's console leaves out the `at`, and loggers add the jar. */
const FRAME = new RegExp(String.raw`^\s*(?:at )?${CALL}(?: ?~?\[.*\])?$`);

const LIBRARY_PACKAGES = {
  "": `java javax jakarta jdk sun kotlin kotlinx scala dotty groovy clojure android androidx dalvik libcore junit munit
    sbt xsbt akka cats zio fs2 play slick reactor rx okhttp3 okio retrofit2 feign dagger lombok liquibase oracle worker`,
  "org.": `springframework apache junit opentest4j testng assertj hamcrest mockito spockframework scalatest scalactic
    specs2 scalacheck gradle codehaus hibernate eclipse jboss glassfish postgresql h2 sqlite mariadb slf4j jetbrains json
    yaml flywaydb jooq mybatis aspectj thymeleaf testcontainers openqa robolectric http4s bouncycastle xnio koin bson`,
  "com.": `sun android google.common google.gson google.inject google.protobuf google.android google.firebase google.cloud
    google.api fasterxml zaxxer mysql microsoft.sqlserver mongodb amazonaws squareup intellij typesafe facebook.react`,
  "io.": "netty grpc ktor micronaut quarkus smallrye vertx reactivex undertow micrometer mockk kotest lettuce flutter",
  "ch.": "qos",
  "net.": "bytebuddy",
  "redis.": "clients",
  "software.": "amazon",
  "tools.": "jackson",
};
const LIBRARY_PREFIXES = Object.entries(LIBRARY_PACKAGES).flatMap(([top, names]) =>
  names.split(/\s+/).map((name) => `${top}${name}.`),
);
const GENERATED_CLASS = /\$\$(?!anon|inlined)|\$Proxy\d|\$(?:HibernateProxy|MockitoMock)\$|_ClientProxy$/;

/** Kotlin and older Scala compile a lambda to a class, named after the function that holds it. */
const LAMBDA_ENTRY = /^(?:invoke|invokeSuspend|apply)(?:\$|$)/;
const LAMBDA_CLASS = /\$(?!anon|inlined)(?<holder>[a-z]\w*)\$/;
const GENERATED_WORD = /^(?:lambda|anonfun|access|\d*)$/;

export function isFrame(line: string): boolean {
  return FRAME.test(line);
}

export function parseFrame(text: string): Frame | undefined {
  const { owner, method = "", file, line } = FRAME.exec(text)?.groups ?? {};
  if (!owner) return undefined;
  const packages = owner.split(".");
  const className = packages.pop() ?? "";
  const isLibrary = GENERATED_CLASS.test(className) || LIBRARY_PREFIXES.some((prefix) => owner.startsWith(prefix));
  return toFrame(
    {
      // Without debug information there is no file name, so the class's name is used.
      file: file ?? `${className.split("$")[0]}.java`,
      line: file && line,
      folder: packages.join("/") || undefined,
      name: toSourceName(className, method),
    },
    isLibrary,
  );
}

/** `total`, from `lambda$total$0`, `total$lambda$0`, `$anonfun$total$1` or `Cart$total$1.invoke`. */
function toSourceName(className: string, method: string): string | undefined {
  const holder = LAMBDA_ENTRY.test(method) ? LAMBDA_CLASS.exec(className)?.groups?.holder : undefined;
  if (method === "<init>") return "new";
  return holder ?? method.split("$").find((word) => !GENERATED_WORD.test(word));
}
