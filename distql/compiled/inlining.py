"""Functions that exist only to be inlined into kernels.

Numba would optimise each one and make machine code of it, and then do both again in each of its
callers. Here they stay as LLVM's intermediate code until a kernel has taken them all in.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import overload

from distql.compiled.sources import source_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Reference counting would triple the cost of a step, so distql's own code never allocates.
BUILT_IN_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_USER_OPTIONS = BUILT_IN_OPTIONS | {"_nrt": True, "boundscheck": True}


class _Unfinished(JITCodeLibrary):
    """It never reaches the engine, so it stands in for the code generator too."""

    @property
    def codegen(self) -> "_Unfinished":
        return self

    def set_env(self, name: str, environment: Any) -> None:
        """The kernel does this, once the function has an address."""

    def _optimize_functions(self, module: Any) -> None:
        """Only enough to keep the copies small."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        for library in dict.fromkeys(self._linking_libraries):
            self._reload_init.update(library._reload_init)
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        self._finalized = True


class _Compiler(Compiler):
    def __init__(self, typing: Any, target: Any, _library: None, *rest: Any) -> None:
        super().__init__(typing, target, _Unfinished(target.codegen(), "inlined"), *rest)

    def define_pipelines(self) -> Any:
        """distql's own code has no closures to inline and no array expressions to fuse."""
        [pipeline] = super().define_pipelines()
        if is_built_in(self.state.func_id.func):
            needless = InlineClosureLikes, NopythonRewrites
            pipeline.passes = [step for step in pipeline.passes if step[0] not in needless]
        return [pipeline]


def is_built_in(code: Callable[..., Any]) -> bool:
    return code.__module__.partition(".")[0] == "distql"


def inlining_options(function: Callable[..., Any]) -> dict[str, Any]:
    options = BUILT_IN_OPTIONS if is_built_in(function) else _USER_OPTIONS
    return options | {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": _Compiler}


def jitable(function: Function) -> Function:
    """Let compiled code call this function."""
    source_of(function.__module__)
    options = inlining_options(function)
    overload(function, jit_options=options, strict=False)(lambda *args, **kwargs: function)
    function.jitable = True  # type: ignore[attr-defined]
    return function
