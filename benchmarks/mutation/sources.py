"""The training code of Paddle and PaddleNLP: its files, their lines, and the one-token edits of its arithmetic."""

import ast
import importlib.util
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FLEET, MODELS = "paddle/distributed/fleet", "paddlenlp/transformers"
AREAS = {
    "Tensor and sequence parallel": [f"{FLEET}/layers/mpu/*.py", f"{FLEET}/utils/sequence_parallel_utils.py"],
    "Data parallel, and fleet's optimizers": [
        "paddle/distributed/parallel.py",
        f"{FLEET}/utils/hybrid_parallel_util.py",
        f"{FLEET}/utils/mix_precision_utils.py",
        f"{FLEET}/meta_parallel/[st]e*_parallel.py",
        f"{FLEET}/meta_optimizers/dygraph_optimizer/hybrid_*.py",
        f"{FLEET}/meta_optimizers/raw_program_optimizer.py",
        f"{FLEET}/meta_optimizers/tensor_parallel_optimizer.py",
    ],
    "Pipeline": [
        f"{FLEET}/meta_parallel/pipeline_parallel.py",
        f"{FLEET}/meta_parallel/parallel_layers/pp_layers.py",
        f"{FLEET}/meta_parallel/pp_utils/p2p_communication.py",
    ],
    "Sharding": [
        f"{FLEET}/meta_parallel/sharding/*.py",
        f"{FLEET}/meta_optimizers/dygraph_optimizer/dygraph_sharding_optimizer.py",
        f"{FLEET}/meta_optimizers/sharding_optimizer.py",
        f"{FLEET}/meta_optimizers/sharding/*.py",
        f"{FLEET}/utils/tensor_fusion_helper.py",
    ],
    "Recompute": [f"{FLEET}/recompute/*.py"],
    "AMP": ["paddle/amp/auto_cast.py", "paddle/amp/grad_scaler.py", f"{FLEET}/scaler.py"],
    "Clip, AdamW and schedules": [
        "paddle/nn/clip.py",
        "paddle/optimizer/adamw.py",
        "paddle/optimizer/optimizer.py",
        "paddle/optimizer/lr.py",
        f"{MODELS}/optimization.py",
    ],
    "Samplers": ["paddle/io/dataloader/*sampler.py", "paddlenlp/utils/batch_sampler.py"],
    "Checkpoints": ["paddle/distributed/flex_checkpoint/dcp/*.py", "paddlenlp/trainer/unified_checkpoint/*.py"],
    "Dense models and LoRA": [
        f"{MODELS}/gpt/modeling.py",
        f"{MODELS}/gpt/modeling_pp.py",
        f"{MODELS}/llama/modeling.py",
        f"{MODELS}/llama/modeling_pp.py",
        f"{MODELS}/qwen2/modeling.py",
        f"{MODELS}/qwen2/modeling_pp.py",
        f"{MODELS}/segment_parallel_utils.py",
        f"{MODELS}/context_parallel_utils.py",
        f"{MODELS}/ring_flash_attention.py",
        "paddlenlp/peft/lora/lora_layers.py",
    ],
    "Mixtures of experts": [
        f"{MODELS}/moe_gate.py",
        f"{MODELS}/moe_layer.py",
        f"{MODELS}/mixtral/modeling.py",
        f"{MODELS}/qwen2_moe/modeling.py",
        f"{MODELS}/deepseek_v2/modeling.py",
    ],
    "PaddleNLP's Trainer": ["paddlenlp/trainer/trainer.py", "paddlenlp/trainer/trainer_utils.py"],
}

OPERATORS = {"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "//", "**": "*"}
COMPARISONS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
OPPOSITE_FUNCTIONS = [
    ("min", "max"),
    ("minimum", "maximum"),
    ("sum", "mean"),
    ("sin", "cos"),
    ("floor", "ceil"),
    ("tril", "triu"),
    ("add", "subtract"),
    ("add_", "subtract_"),
    ("multiply", "divide"),
    ("sqrt", "square"),
]
FUNCTIONS = dict(OPPOSITE_FUNCTIONS) | {second: first for first, second in OPPOSITE_FUNCTIONS} | {"rsqrt": "sqrt"}
# These only check or describe, and so does all that is inside them.
NOT_COMPUTING = (ast.Assert, ast.Raise, ast.JoinedStr)
MESSAGE_CALL = re.compile(r"(.*logger.*|logging|warnings)\.\w+|print")
NOT_NUMBERS = (ast.List, ast.Tuple, ast.ListComp, ast.JoinedStr)


@dataclass(frozen=True, order=True)
class Edit:
    file: str
    line: int
    column: int
    old: str
    new: str

    @property
    def name(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def shown(self) -> str:
        line = text_of(self.file).split("\n")[self.line - 1]
        return f"{line[: self.column]}[{self.old} -> {self.new}]{line[self.column + len(self.old) :]}".strip()


def path_of(file: str) -> Path:
    """Find an installed file, such as paddle/nn/clip.py, without importing its package."""
    package = importlib.util.find_spec(file.partition("/")[0])
    if package is None or package.origin is None:
        raise SystemExit(f"error: this Python cannot find {file}. Use the one in .venv, which scripts/setup.sh builds.")
    return Path(package.origin).resolve().parents[1] / file


def text_of(file: str) -> str:
    return path_of(file).read_text(encoding="utf-8")


def edited_texts(edits: Iterable[Edit]) -> dict[str, str]:
    """Return the text of each file with these edits. They are made from the end, so that no column moves."""
    lines: dict[str, list[str]] = {}
    for edit in sorted(edits, reverse=True):
        own = lines.setdefault(edit.file, text_of(edit.file).split("\n"))
        line = own[edit.line - 1]
        own[edit.line - 1] = line[: edit.column] + edit.new + line[edit.column + len(edit.old) :]
    return {file: "\n".join(own) for file, own in lines.items()}


def all_files() -> list[str]:
    return [file for files in files_by_area().values() for file in files]


@cache
def files_by_area() -> dict[str, list[str]]:
    areas = {}
    for area, patterns in AREAS.items():
        areas[area] = []
        for pattern in patterns:
            site = path_of(pattern.partition("/")[0]).parent
            areas[area] += sorted(str(path.relative_to(site)) for path in site.glob(pattern))
    return areas


def statements(text: str) -> list[range]:
    """The lines of each statement inside a function. Those outside run at import, which proves nothing."""
    spans = set()
    for function in _functions(ast.parse(text)):
        for node in (node for statement in function.body for node in ast.walk(statement)):
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if isinstance(node, ast.stmt) and not is_docstring and not isinstance(node, ast.Global | ast.Nonlocal):
                # An `if` or a loop ends, for this count, where its body begins.
                last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
                spans.add(range(node.lineno, max(node.lineno, last) + 1))
    return list(spans)


def edits(file: str, text: str) -> list[Edit]:
    """One edit for each operator, function and number of the arithmetic in this file's functions."""
    lines = text.split("\n")
    found = set()
    for function in _functions(ast.parse(text)):
        for node in (node for statement in function.body for node in _computing_nodes(statement)):
            for line, offset, old, new in _edits_of(node, lines):
                column = len(lines[line - 1].encode()[:offset].decode())  # The parser counts bytes.
                found.add(Edit(file, line, column, old, new))
    return sorted(found)


def _functions(tree: ast.AST) -> list[ast.FunctionDef]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def _computing_nodes(node: ast.AST) -> Iterator[ast.AST]:
    is_message = isinstance(node, ast.Call) and MESSAGE_CALL.fullmatch(ast.unparse(node.func))
    if not is_message and not isinstance(node, NOT_COMPUTING):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _computing_nodes(child)


Token = tuple[int, int, str, str]  # Line, byte offset, the token and what replaces it.


def _edits_of(node: ast.AST, lines: list[str]) -> Iterator[Token]:
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) if _may_be_numbers(node):
            replacements = OPERATORS | {f"{old}=": f"{new}=" for old, new in OPERATORS.items()}
            yield from _operator_between(left, right, lines, replacements)
            yield from _other_number(left, lines)
            yield from _other_number(right, lines)
        # A comparison with a literal, as in `world_size > 1`, chooses a mode and computes nothing.
        case ast.Compare(left, [_], [right]) if ast.Constant not in (type(left), type(right)):
            yield from _operator_between(left, right, lines, COMPARISONS)
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
            yield node.lineno, node.col_offset, "-", ""
        case ast.Call(ast.Attribute(_, name) | ast.Name(name)) if name in FUNCTIONS:
            if isinstance(node.func, ast.Attribute) or name in ("min", "max"):
                yield node.func.end_lineno, node.func.end_col_offset - len(name), name, FUNCTIONS[name]


def _may_be_numbers(node: ast.AST) -> bool:
    """Whether this is not plainly a sum of texts or lists."""
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            return _may_be_numbers(left) and _may_be_numbers(right)
        case ast.Constant(value):
            return isinstance(value, int | float)
    return not isinstance(node, NOT_NUMBERS)


def _operator_between(left: ast.expr, right: ast.expr, lines: list[str], table: dict[str, str]) -> Iterator[Token]:
    for number in range(left.end_lineno, right.lineno + 1):
        line = lines[number - 1].encode()
        start = left.end_col_offset if number == left.end_lineno else 0
        end = right.col_offset if number == right.lineno else len(line)
        operator = re.search(rb"[-+*/%<>=]+", line[start:end].partition(b"#")[0])
        if operator and (old := operator[0].decode()) in table:
            yield number, start + operator.start(), old, table[old]


def _other_number(node: ast.expr, lines: list[str]) -> Iterator[Token]:
    """An integer becomes the next one. A float is doubled, which suits 1e-6 as well as 0.5."""
    if isinstance(node, ast.Constant):
        old = lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()
        new = node.value + 1 if isinstance(node.value, int) else node.value * 2 or 1.0
        yield node.lineno, node.col_offset, old, repr(new)
