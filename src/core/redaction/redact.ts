const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g;

export function redact(text: string): string {
  return text.replace(URL_PASSWORD, "[REDACTED]");
}
