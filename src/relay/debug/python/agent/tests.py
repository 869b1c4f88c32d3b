"""Says when each pytest or unittest test starts, and how it ended. It needs no other file of the agent.

Neither runner is imported here: each is hooked when the program imports it.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from os.path import abspath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def watch(
    on_start: Callable[[str, str], object],
    on_end: Callable[[str, str, str, BaseException | None], object],
) -> None:
    """Calls `on_start(name, file)` before a test's setup, and `on_end(name, file, status, exception)` after teardown.

    `name` is `Class::test[id]` under pytest and `Class.test` under unittest. `file` is absolute, or "" if unknown.
    `status` is "passed", "failed" or "skipped". An expected failure is skipped, and a failed subtest fails its test.
    `exception` is the first that failed the test, if one did. A test that another test runs is not reported.
    What the callbacks raise is dropped.
    """
    tests = _Tests(on_start, on_end)
    hooks = {
        "_pytest.config": lambda module: _ignore_errors(_hook_pytest, module, tests),
        "unittest.case": lambda module: _ignore_errors(_hook_unittest, module, tests),
    }
    for name in hooks.keys() & sys.modules.keys():
        hooks.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, _Finder(hooks))


def _ignore_errors(action: Callable, *arguments: object) -> object:
    try:
        return action(*arguments)
    except Exception:
        return None


class _Test:
    def __init__(self, name: str, file: str) -> None:
        self.name = name
        self.file = file
        self.status = "passed"
        self.exception: BaseException | None = None

    def fail(self, exception: BaseException | None = None) -> None:
        self.status = "failed"
        self.offer(exception)

    def offer(self, exception: BaseException | None) -> None:
        if self.exception is None:
            self.exception = exception

    def skip(self) -> None:
        if self.status != "failed":
            self.status = "skipped"


class _Tests:
    def __init__(self, on_start: Callable, on_end: Callable) -> None:
        self._on_start = on_start
        self._on_end = on_end
        self._by_thread: dict[int, _Test] = {}

    def start(self, identify: Callable[[object], tuple[str, str]], subject: object) -> _Test | None:
        """None inside another test, which is how a unittest case under pytest is reported once."""
        identity = None if get_ident() in self._by_thread else _ignore_errors(identify, subject)
        if identity is None:
            return None
        test = self._by_thread[get_ident()] = _Test(*identity)
        _ignore_errors(self._on_start, test.name, test.file)
        return test

    def end(self, test: _Test) -> None:
        self._by_thread.pop(get_ident(), None)
        _ignore_errors(
            self._on_end, test.name, test.file, test.status, test.exception if test.status == "failed" else None
        )
        test.exception = None


def _hook_pytest(module: ModuleType, tests: _Tests) -> None:
    class Plugin:
        test: _Test | None = None

        # Not `pytest_runtest_logstart`, which pytest-xdist also calls in the process that runs no test.
        @module.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_protocol(self, item: object) -> Generator:
            test = self.test = tests.start(_identify_item, item)
            outcome = yield
            self.test = None
            if test:
                if outcome.excinfo:
                    test.fail(outcome.excinfo[1])
                tests.end(test)

        @module.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, call: object) -> Generator:
            outcome = yield
            if self.test and call.excinfo and not outcome.excinfo and outcome.get_result().failed:
                self.test.offer(call.excinfo.value)

        # Only this report is final, since a plugin can run a failed test again.
        def pytest_runtest_logreport(self, report: object) -> None:
            if self.test and report.failed:
                self.test.fail()
            elif self.test and report.skipped and not hasattr(report, "context"):  # A subtest's has a context.
                self.test.skip()

    make_config = module.get_config

    def get_config(*arguments: object, **options: object) -> object:
        config = make_config(*arguments, **options)
        _ignore_errors(config.pluginmanager.register, Plugin())
        return config

    module.get_config = get_config


def _identify_item(item: object) -> tuple[str, str]:
    return item.nodeid.partition("::")[2] or item.name, str(getattr(item, "path", None) or item.fspath)


def _hook_unittest(module: ModuleType, tests: _Tests) -> None:
    run = module.TestCase.__call__

    def call(case: object, *arguments: object, **options: object) -> object:
        result = arguments[0] if arguments else options.get("result")
        test = tests.start(_identify_case, case) if hasattr(result, "__dict__") else None
        if test is None:
            return run(case, *arguments, **options)
        stop_listening = _listen(result, case, test)
        try:
            return run(case, *arguments, **options)
        except BaseException as error:
            test.fail(error)
            raise
        finally:
            stop_listening()
            tests.end(test)

    module.TestCase.__call__ = call


def _identify_case(case: object) -> tuple[str, str]:
    module, name = type(case).__module__, case.id()
    file = getattr(sys.modules.get(module), "__file__", None)
    return name[len(module) + 1 :] if name.startswith(f"{module}.") else name, abspath(file) if file else ""


def _listen(result: object, case: object, test: _Test) -> Callable[[], None]:
    """Wraps the methods of the runner's own result, since a test may look at that object. Returns the undo."""
    listeners = {
        "addError": lambda _, error: test.fail(error[1]),
        "addFailure": lambda _, error: test.fail(error[1]),
        "addSubTest": lambda _, subtest, error: error and test.fail(error[1]),
        "addUnexpectedSuccess": lambda *_: test.fail(),
        "addExpectedFailure": lambda *_: test.skip(),
        "addSkip": lambda skipped, *_: skipped is case and test.skip(),
    }
    own = vars(result)
    replaced = {name: own[name] for name in listeners if name in own}
    wrapped = {
        name: _with_listener(getattr(result, name), listeners[name]) for name in listeners if hasattr(result, name)
    }
    own.update(wrapped)

    def stop() -> None:
        for name in wrapped:
            own.pop(name, None)
        own.update(replaced)

    return stop


def _with_listener(method: Callable, listener: Callable) -> Callable:
    def both(*arguments: object, **options: object) -> object:
        _ignore_errors(listener, *arguments)
        return method(*arguments, **options)

    return both


class _Finder:
    """Has each hook called with its module, once that has been imported."""

    def __init__(self, hooks: dict[str, Callable]) -> None:
        self._hooks = hooks

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._hooks or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader, self._hooks[name])
                return spec
        return None


class _Loader:
    def __init__(self, loader: object, hook: Callable) -> None:
        self._loader = loader
        self._hook = hook

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._hook(module)
