"""Spares Taichi's Python front end the repeated work that takes half of its time. Kernels are unchanged."""

import ast
import functools
import sys
import textwrap
from types import SimpleNamespace
from typing import Any

from taichi.lang import kernel_impl
from taichi.lang.ast.ast_transformer_utils import ASTTransformerContext

_source_lines, _underlined_position = kernel_impl.getsourcelines, ASTTransformerContext.get_pos_info
_source_file, _inside_class = kernel_impl.getsourcefile, kernel_impl._inside_class
_remembered = functools.lru_cache(maxsize=8192)
_remembered_source_lines, _remembered_source_file = _remembered(_source_lines), _remembered(_source_file)


def _is_ours(function: Any) -> bool:
    """Or one of Taichi's own, such as `norm`; but no user's."""
    return str(function.__module__).startswith(("tisim.", "taichi."))


def _source_lines_of(function: Any) -> Any:
    """Taichi tokenises a function's file anew for each call that it inlines."""
    return _remembered_source_lines(function.__code__) if _is_ours(function) else _source_lines(function)


def _source_file_of(function: Any) -> Any:
    return _remembered_source_file(function.__code__) if _is_ours(function) else _source_file(function)


def _position_of(context: Any, node: ast.stmt | ast.expr) -> str:
    """Taichi typesets an error message for every node, in case it is needed."""
    if not _is_ours(context.func.func):
        return str(_underlined_position(context, node))
    return f'File "{context.file}", line {node.lineno + context.lineno_offset}, in {context.func.func.__name__}:\n'


def _is_method(level_of_class_stackframe: int) -> bool:
    """Taichi's decorators search their caller's source for a class. None of our functions is in one."""
    caller = sys._getframe(level_of_class_stackframe - 1).f_globals.get("__name__", "")
    return not caller.startswith("tisim.") and bool(_inside_class(level_of_class_stackframe + 1))


def speed_up() -> None:
    kernel_impl._inside_class, kernel_impl.getsourcefile = _is_method, _source_file_of
    kernel_impl.textwrap = SimpleNamespace(fill=_remembered(textwrap.fill), dedent=_remembered(textwrap.dedent))
    kernel_impl.getsourcelines, ASTTransformerContext.get_pos_info = _source_lines_of, _position_of
