import { CAPTURING } from "../values/scripted.ts";

/** Python that describes Python's values. It calls only methods of the standard library's own types. */
export const DESCRIBING = `${CAPTURING}
import collections, types

SCALARS = (type(None), bool, int, float, complex, range, type(Ellipsis))
SEQUENCES = (list, tuple, set, frozenset, collections.deque)
# The standard library's own repr says more than the fields of these would.
SELF_DESCRIBING = ("datetime", "decimal", "fractions", "pathlib", "uuid", "ipaddress", "re")

def of_class(kind, attribute):
    return type.__dict__[attribute].__get__(kind)

def fields(value):
    for kind in of_class(type(value), "__mro__"):
        for name, slot in list(of_class(kind, "__dict__").items()):
            if name == "__dict__" and type(slot) in (types.GetSetDescriptorType, types.MemberDescriptorType):
                yield from ((key_name(key), each) for key, each in list(dict.items(slot.__get__(value))))
            elif type(slot) is types.MemberDescriptorType and not name.startswith("__"):
                try:
                    yield name, slot.__get__(value)
                except AttributeError:
                    pass

def key_name(key):
    kind, text, members, _ = describe(key)
    if kind == "list":
        return "(%s)" % ", ".join(describe(each)[1] for _, each in itertools.islice(members, 6))
    return text[:200]

def describe(value):
    kind = type(value)
    name = of_class(kind, "__name__")
    bases = of_class(kind, "__mro__")
    if any(kind is scalar for scalar in SCALARS):
        return "plain", repr(value), None, None
    if str(of_class(kind, "__module__")).split(".")[0] in SELF_DESCRIBING:
        return "plain", repr(value), None, None
    if any(of_class(base, "__module__") == "enum" for base in bases):
        return "plain", "%s.%s" % (name, dict(fields(value)).get("_name_")), None, None
    if issubclass(kind, str):
        return "string", str.__getitem__(value, slice(LIMITS["chars"])), None, str.__len__(value)
    for base in (int, float):
        if issubclass(kind, base):
            return "plain", base.__repr__(value), None, None
    for base in (bytes, bytearray):
        if issubclass(kind, base):
            return "plain", repr(base.__getitem__(value, slice(LIMITS["chars"]))), None, None
    if issubclass(kind, dict):
        members = ((key_name(key), each) for key, each in dict.items(value))
        return "record", "" if kind is dict else name, members, dict.__len__(value)
    for base in SEQUENCES:
        if issubclass(kind, base):
            names = next((vars(each)["_fields"] for each in bases if "_fields" in of_class(each, "__dict__")), None)
            if type(names) is tuple:
                return "record", name, zip(names, base.__iter__(value)), None
            members = ((str(index), each) for index, each in enumerate(base.__iter__(value)))
            return "list", "" if kind is list else name, members, base.__len__(value)
    if issubclass(kind, type):
        return "plain", "<class %s>" % of_class(value, "__name__"), None, None
    if kind is types.FunctionType or kind is types.BuiltinFunctionType:
        return "plain", "<function %s>" % value.__name__, None, None
    if issubclass(kind, BaseException):
        return "record", name, itertools.chain([("args", BaseException.args.__get__(value))], fields(value)), None
    members = dict(fields(value))
    return ("record", name, iter(members.items()), len(members)) if members else ("plain", "<%s>" % name, None, None)
`;
