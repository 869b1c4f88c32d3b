import { CAPTURING } from "../values/scripted.ts";

/** Python that describes the values of C, C++ and Rust in gdb, by reading memory alone. */
export const GDB_DESCRIBING = `${CAPTURING}
import re
import gdb

CHARACTER = re.compile(r"(?:const )?(?:volatile )?char$")
REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)

def text_at(pointer, length=None):
    wanted = LIMITS["chars"] if length is None else min(length, LIMITS["chars"])
    address, read = int(pointer), b""
    # A page at a time, since the next one may not be mapped.
    while len(read) < wanted and (length is not None or b"\\0" not in read):
        at = address + len(read)
        read += bytes(gdb.selected_inferior().read_memory(at, min(wanted - len(read), 4096 - at % 4096)))
    text = (read if length is not None else read.split(b"\\0")[0]).decode("utf-8", "replace")
    return "string", text, None, length if length and length > wanted else None

def fields(value):
    for field in value.type.strip_typedefs().fields():
        if not hasattr(field, "bitpos") or field.artificial:
            continue
        if field.is_base_class or not field.name:
            if field.type.strip_typedefs().code in RECORDS:
                yield from fields(value[field])
        else:
            yield re.sub(r"^__(?=\\d+$)", "", field.name), value[field]

def pairs(children):
    for (_, key), (_, value) in zip(children, children):
        yield describe(key)[1][:200], value

def printed(printer, name):
    hint = printer.display_hint() if hasattr(printer, "display_hint") else None
    summary = printer.to_string() if hasattr(printer, "to_string") else None
    if type(summary).__name__ == "LazyString":
        return text_at(summary.address, summary.length if summary.length >= 0 else None)
    if not hasattr(printer, "children"):
        if isinstance(summary, gdb.Value):
            return describe(summary)
        return "string" if hint == "string" else "plain", str(summary), None, None
    size = re.search(r"(?:length |with |size=)(\\d+)", summary) if isinstance(summary, str) else None
    count, children = size and int(size.group(1)), iter(printer.children())
    if hint == "map":
        return "record", name, pairs(children), count
    if hint == "array" or count is not None:
        return "list", name, ((str(index), child) for index, (_, child) in enumerate(children)), count
    return "record", name, ((label.strip("[]"), child) for label, child in children), None

def short_name(kind):
    name = str(kind.unqualified())
    return name if name.startswith(("(", "[", "&[")) else re.sub(r"^(?:\\w+::)+(?=[A-Z])|__cxx11::", "", name.split("<")[0])

def describe(value):
    if not isinstance(value, gdb.Value):
        return "string" if isinstance(value, str) else "plain", str(value), None, None
    if value.type.strip_typedefs().code in REFERENCES:
        value = value.referenced_value()
    kind = value.type.strip_typedefs()
    # Asking this of an array would read all of it.
    if value.address is None and value.is_optimized_out:
        return "plain", "<optimized out>", None, None
    printer = gdb.default_visualizer(value)
    if printer:
        return printed(printer, short_name(value.type))
    if kind.code == gdb.TYPE_CODE_PTR:
        target = kind.target().strip_typedefs()
        if int(value) == 0:
            return "plain", "NULL", None, None
        if CHARACTER.match(str(target)):
            return text_at(value)
        if target.code in RECORDS or str(kind).startswith(("&", "*mut", "*const")):
            gdb.selected_inferior().read_memory(int(value), 1)
            return describe(value.dereference())
    if kind.code == gdb.TYPE_CODE_ARRAY:
        low, high = kind.range()
        if CHARACTER.match(str(kind.target().strip_typedefs())) and value.address is not None and high >= low:
            return "string", text_at(value.address, high - low + 1)[1].split("\\0")[0], None, None
        return "list", "", ((str(index), value[index]) for index in range(low, high + 1)), high - low + 1
    if kind.code in RECORDS:
        members = list(fields(value))
        # A Rust enum has one field, named for the variant that it holds.
        if len(members) == 1 and str(members[0][1].type).endswith("::" + members[0][0]):
            variant, members = members[0][0], list(fields(members[0][1]))
            return ("record", variant, iter(members), None) if members else ("plain", variant, None, None)
        return "record", short_name(value.type), iter(members), len(members)
    return "plain", value.format_string(), None, None
`;
