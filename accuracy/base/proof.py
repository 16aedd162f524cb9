"""Find out whether a side loaded another version of a changed file in place of its own.

A mount namespace cannot prevent that where the other version lies outside the working tree: in an installed copy, or
in another checkout at which an editable install points.
"""

import ctypes
import filecmp
import os
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from accuracy.base.side import HOOK_FOLDERS, Side
from accuracy.coverage.source import portable_name

COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp", ".pyx", ".rs")
AVOID_THE_ROOT = "Name it by a relative path, and let a script add to PYTHONPATH, as in PYTHONPATH=src:$PYTHONPATH"
IN_OPEN = 0x20
# The watch, the kind of event, a cookie, and the length of a name, which is 0 for a watched file.
INOTIFY_EVENT = struct.Struct("iIII")


def wrong_version(side: Side, other_tree: Path) -> str | None:
    """Say which file a side's runs loaded in the wrong version, if any. `other_tree` has the other side's files."""
    for loaded in _loaded_by_each_process(side):
        for name in sorted(side.repository.changed):
            namesakes = [path for path in loaded if path.name == name.name and path.is_file()]
            if side.is_base and side.root / name in namesakes:
                return f"it read {side.root / name}, which is the change's version of {name}. {AVOID_THE_ROOT}"
            own = side.tree / name
            if not own.is_file() or any(filecmp.cmp(path, own, shallow=False) for path in namesakes):
                continue
            for path in namesakes:
                shown, is_the_others = _as_the_user_knows_it(path, side), _is_same_code(path, other_tree / name)
                if remedy := _remedy_if_a_version(shown, name, side, is_the_others):
                    whose = ("the change's" if side.is_base else "the base's") if is_the_others else "another"
                    return f"it loaded {shown}, which is {whose} version of {name}. {remedy}"
    return None


def shared_build(change: Side, shared: Collection[Path]) -> str | None:
    """Say so if the change edits compiled code that no run builds, while both sides used one build of it."""
    sources = [
        name for name in sorted(change.repository.changed) if name.suffix in COMPILED and (change.tree / name).is_file()
    ]
    unread = [name for name in sources if not (change.tree / name).stat().st_atime]
    builds = [name for name in sorted(shared) if name.name.startswith("build") or name.suffix in (".so", ".o", ".a")]
    if not (unread and builds):
        return None
    return f"it edits {unread[0]}, but both sides used the same {builds[0]}. Let the run's script build it"


@contextmanager
def watch_originals(side: Side) -> Iterator[None]:
    """With no namespace, any program of the base can reach the change's files. Note those that it opens meanwhile."""
    if side.view or sys.platform != "linux":
        yield
        return
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    # Python's files are noted by the hook, which an editor that has them open cannot mislead.
    paths = [side.root / name for name in side.repository.changed if name.suffix != ".py"]
    watched = {libc.inotify_add_watch(watcher, bytes(path), IN_OPEN): path for path in paths if path.is_file()}
    try:
        yield
        with suppress(OSError), (side.folder / "notes" / "opened").open("ab") as notes:
            while events := os.read(watcher, 2**16):
                opened = {number for number, kind, _, _ in INOTIFY_EVENT.iter_unpack(events) if kind & IN_OPEN}
                notes.writelines(bytes(watched[number]) + b"\0" for number in opened)
    finally:
        with suppress(OSError):
            os.close(watcher)


def _loaded_by_each_process(side: Side) -> Iterator[list[Path]]:
    noted = [
        list(map(os.fsdecode, notes.read_bytes().split(b"\0")[:-1])) for notes in sorted(side.folder.glob("notes/*"))
    ]
    # A script that replaces PYTHONPATH loses our hook. Its Python then leaves the bytecode of each module that it
    # imports in this folder, under the path of the source.
    bytecode = side.folder / "bytecode"
    sources = (path.with_name(f"{path.name.partition('.')[0]}.py") for path in bytecode.rglob("*.pyc"))
    noted.append([f"{side.view}/{source.relative_to(bytecode)}" for source in sources])
    for names in noted:
        paths = map(Path, dict.fromkeys(names))
        yield [path for path in paths if not any(map(_as_the_user_knows_it(path, side).is_relative_to, HOOK_FOLDERS))]


def _as_the_user_knows_it(path: Path, side: Side) -> Path:
    return Path(str(path).removeprefix(side.view).replace(str(side.tree), str(side.root)))


def _remedy_if_a_version(path: Path, name: Path, side: Side, has_the_other_sides_text: bool) -> str | None:
    """Return None if a loaded file only shares its name with a changed one."""
    root, depth = side.root, len(name.parts)
    if path.is_relative_to(root) and side.untracked.entries.isdisjoint(
        [path.relative_to(root), *path.relative_to(root).parents]
    ):
        return None  # It is another file of the project.
    if path.parts[-depth:] == name.parts and side.repository.is_cloned_at(path.parents[depth - 1]):
        return f"That is another checkout. Point PYTHONPATH at this one, or run `pip install -e` in {root}"
    is_in_a_package = depth > 1 and (root / name).with_name("__init__.py").exists()
    if has_the_other_sides_text or (is_in_a_package and portable_name(path, root) == portable_name(root / name, root)):
        return "Both sides would train that copy. Install your package with `pip install -e`"
    return None


def _is_same_code(path: Path, other: Path) -> bool:
    """Unrelated packages have equal files with no code in them, such as an __init__.py with only a licence."""
    if not (other.is_file() and filecmp.cmp(path, other, shallow=False)):
        return False
    with path.open("rb") as lines:
        return any(line.strip() and not line.startswith(b"#") for line in lines)
