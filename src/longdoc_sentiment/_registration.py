"""Registers the Auto classes as soon as transformers is imported, whether before this package or after it."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

MODELS = "longdoc_sentiment.model"


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not _TransformersFinder]
        import_module(MODELS)


class _TransformersFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "transformers" else None
        if spec is None or spec.origin is None:
            return None
        spec.loader = _RegisteringLoader(name, spec.origin)
        return spec


def register_with_transformers() -> None:
    if "transformers" in sys.modules:
        import_module(MODELS)
    else:
        sys.meta_path.insert(0, _TransformersFinder)
