"""Spares Taichi's Python front end the repeated work that takes half of its time. Kernels are unchanged."""

import ast
import functools
import gc
import sys
import textwrap
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from taichi.lang import kernel_impl
from taichi.lang.ast.ast_transformer_utils import ASTTransformerContext

_underlined_position, _inside_class = ASTTransformerContext.get_pos_info, kernel_impl._inside_class
_materialize = kernel_impl.Kernel.materialize
_remembered = functools.lru_cache(maxsize=8192)


def is_ours(function: Any) -> bool:
    """Or one of Taichi's own, such as `norm`; but no user's."""
    return str(function.__module__).startswith(("tisim.", "taichi."))


def _remembered_for_ours(look_up: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Taichi finds and tokenises a function's file anew for each call that it inlines."""
    by_code = _remembered(look_up)
    return lambda function: by_code(function.__code__) if is_ours(function) else look_up(function)


def _position_of(context: Any, node: ast.stmt | ast.expr) -> str:
    """Taichi typesets an error message for every node, in case it is needed."""
    if not is_ours(context.func.func):
        return str(_underlined_position(context, node))
    return f'File "{context.file}", line {node.lineno + context.lineno_offset}, in {context.func.func.__name__}:\n'


def _is_method(level_of_class_stackframe: int) -> bool:
    """Taichi's decorators search their caller's source for a class. None of our functions is in one."""
    caller = sys._getframe(level_of_class_stackframe - 1).f_globals.get("__name__", "")
    return not caller.startswith("tisim.") and bool(_inside_class(level_of_class_stackframe + 1))


def _traced_without_collecting(*arguments: Any, **named: Any) -> None:
    """Tracing makes so many objects that Python would search all of its own for cycles, again and again."""
    collects = gc.isenabled()
    gc.disable()
    try:
        _materialize(*arguments, **named)
    finally:
        if collects:
            gc.enable()


def speed_up() -> None:
    kernel_impl._inside_class, ASTTransformerContext.get_pos_info = _is_method, _position_of
    kernel_impl.Kernel.materialize = _traced_without_collecting
    kernel_impl.getsourcefile = _remembered_for_ours(kernel_impl.getsourcefile)
    kernel_impl.getsourcelines = _remembered_for_ours(kernel_impl.getsourcelines)
    kernel_impl.textwrap = SimpleNamespace(fill=_remembered(textwrap.fill), dedent=_remembered(textwrap.dedent))
