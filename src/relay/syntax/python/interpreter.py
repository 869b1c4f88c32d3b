"""Says where this Python is, where its packages are, and what its standard library holds."""

import json
import pkgutil
import site
import sys

standard = getattr(sys, "stdlib_module_names", None) or [module.name for module in pkgutil.iter_modules()]
json.dump(
    {
        "executable": sys.executable,
        "sitePackages": [*site.getsitepackages(), site.getusersitepackages()],
        "standardModules": [*standard, *sys.builtin_module_names],
    },
    sys.stdout,
)
