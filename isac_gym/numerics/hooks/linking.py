"""Only kernels become machine code. All that they call stays LLVM code until then."""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.targetconfig import ConfigStack


def _change_linkage(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage == old:
            function.linkage = new


class _Library(JITCodeLibrary):
    """Numba optimises each function, then the module cheaply, then fully. The last is enough."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def _take_in_fragments(self) -> None:
        """Link each fragment that is reached, once, and leave only other libraries to link."""
        module, reached = self._final_module, list(dict.fromkeys(self._linking_libraries))
        for callee in reached:
            if isinstance(callee, _Fragment):
                module.link_in(callee._final_module, preserve=True)
                reached += [c for c in dict.fromkeys(callee._linking_libraries) if c not in reached]
        _change_linkage(module, Linkage.weak_odr, Linkage.linkonce_odr)
        self._linking_libraries = [each for each in reached if not isinstance(each, _Fragment)]

    def finalize(self) -> None:
        self._take_in_fragments()
        super().finalize()


class _Fragment(_Library):
    """LLVM code that is only ever linked into a kernel, so needs no machine code of its own.

    Numba would link, optimise and assemble it again in each of its callers, up to the kernel.
    It cannot make Python objects, so it cannot print, and its errors must be constant text.
    """

    codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        """Two fragments may define one function, such as Numba's for raising an error."""
        _change_linkage(self._final_module, Linkage.external, Linkage.weak_odr)
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba's own compiler makes."""
        whole = _Fragment(self._codegen, self.name)
        whole.add_linking_library(self)
        whole._take_in_fragments()
        for callee in whole._linking_libraries:
            whole._final_module.link_in(callee._get_module_for_linking(), preserve=True)
        return whole._final_module


def new_library(codegen: Any, name: str) -> _Library:
    """A fragment for whatever Python cannot call: our stages, and Numba's own routines."""
    return (_Fragment if ConfigStack().top().no_cpython_wrapper else _Library)(codegen, name)
