"""One side of a comparison: a copy of the working tree, with the base's files or the change's, that is thrown away.

The runs start in that copy. Where the system allows a mount namespace, the copy also stands at the working tree's own
path, so that absolute paths, links and editable installs lead to it, and what the runs write elsewhere is discarded.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from accuracy.base import side_hook
from accuracy.base.repository import Repository
from accuracy.launch.folder import MARKER
from accuracy.launch.mounts import JOIN_VARIABLE, NoNamespaceError, private_mounts
from accuracy.probe.startup import with_hook
from accuracy.suite.load import PACKAGE
from accuracy.suite.run import Run

# A side gets copies of untracked files up to this size in all, and links to the rest.
COPIED_BYTES, COPIED_FILES = 256 * 2**20, 5000
# The checker's code that runs inside a trainer. Both sides get this version, even where it lies in the working tree.
HOOK_FOLDERS = [PACKAGE / name for name in ("probe", "base", "coverage")]


class Untracked:
    """What is in no commit. A folder with nothing tracked in it is one entry."""

    def __init__(self, repository: Repository) -> None:
        root = repository.root
        self.entries = {name for name in repository.untracked("--directory") if not _is_disposable(root / name)}
        installed = {
            name for name in self.entries if (root / name / "pyvenv.cfg").exists() or name.suffix == ".egg-info"
        }
        # Git lists a nested clone as a folder. That is someone else's code, and no part of the change.
        self.new_files = [
            name
            for name in repository.untracked("--exclude-standard")
            if not (root / name).is_dir() and installed.isdisjoint(name.parents)
        ]
        # The entries that git does not ignore. They may be part of the change, or data that the base needs too.
        self.new = self.entries & {part for name in self.new_files for part in [name, *name.parents]}

        sizes = {name: _size(root / name) for name in self.entries - installed}
        self.copied, room = set[Path](), COPIED_BYTES
        for name in sorted(sizes, key=lambda name: (sizes[name], name)):
            if (room := room - sizes[name]) >= 0:
                self.copied.add(name)


class Side:
    def __init__(
        self, repository: Repository, untracked: Untracked, scratch: Path, is_base: bool, without: Collection[Path]
    ) -> None:
        """`without` are the untracked entries that this side does not get."""
        self.root, self.is_base, self.without = repository.root, is_base, frozenset(without)
        self.repository, self.untracked = repository, untracked
        self.folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
        self.tree = self._mirrored(self.root)
        # The path under which the checker sees the files as this side's runs do, and why there is none.
        self.view, self.why_no_namespace = "", ""
        self._namespace = ExitStack()
        self._holder = ""
        # Links to what is too large to copy lead through here, since the root's own path may be taken.
        self._original = self.folder / "original" / "tree"
        self._original.parent.mkdir()
        self._original.symlink_to(self.root)

        self._mirror_surroundings()
        repository.clone_into(self.tree, at_base=is_base)
        self._copy(Path(), self.without | (repository.changed if is_base else set()))
        if is_base:
            repository.restore_base(self.tree)

    def start(self, log_folder: Path) -> None:
        """Make the namespace, in which only the side's own folder and the logs are really written."""
        for name in "layers", "notes":
            (self.folder / name).mkdir()
        real, kept = [self.folder, log_folder.resolve()], [*HOOK_FOLDERS, *self.repository.object_folders]
        try:
            mounts = private_mounts(self.root, self.tree, self._original, self.folder / "layers", real, kept)
            self._holder = str(self._namespace.enter_context(mounts))
            self.view = f"/proc/{self._holder}/root"
        except NoNamespaceError as error:
            self.why_no_namespace = str(error)
        settings = {
            "root": str(self.root),
            "tree": str(self.tree),
            "view": self.view,
            "notes": str(self.folder / "notes"),
            "changed_names": sorted({name.name for name in self.repository.changed}),
            "pycache_prefix": os.environ.get("PYTHONPYCACHEPREFIX") or None,
            "dont_write_bytecode": bool(os.environ.get("PYTHONDONTWRITEBYTECODE")),
        }
        (self.folder / "settings.json").write_text(json.dumps(settings))

    def close(self) -> None:
        self._namespace.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def moved(self, path: Path) -> Path:
        """Return this side's counterpart of a path. One outside the working tree is the same for both sides."""
        return self._mirrored(path.resolve()) if path.resolve().is_relative_to(self.root) else path

    def moved_text(self, text: str) -> str:
        """Do the same for the absolute paths in an argument, or in a list such as PYTHONPATH."""
        return re.sub(rf"(?<![\w./-]){re.escape(str(self.root))}(?![^/:,;\s'\"])", lambda _: str(self.tree), text)

    def placed(self, run: Run, inherited: Mapping[str, str | None]) -> Run:
        """Return a run that trains on this side. `inherited` holds changes to our own variables.

        The run is led to the copy even inside a namespace, because a job that it starts on another node is outside.
        """
        cwd = self.moved(run.cwd)
        if cwd.is_relative_to(self.tree):
            cwd.mkdir(parents=True, exist_ok=True)  # The check may have been started in a folder that is new.
        update = {
            "cwd": str(cwd),
            "script": run.spec.script and str(self.moved(run.home / run.spec.script)),
            "fork_server": run.spec.fork_server and str(self.moved(run.home / run.spec.fork_server)),
            "command": run.spec.command and list(map(self.moved_text, run.spec.command)),
            "args": list(map(self.moved_text, run.spec.args)),
            "logs": [self._as_seen_by_us(cwd, pattern) for pattern in run.globs] or run.spec.logs,
            "env": self._variables(run, inherited),
        }
        true_paths = {str(self._original): str(self.root), str(self._mirrored(Path("/"))): ""}
        return replace(run, spec=run.spec.model_copy(update=update), true_paths=true_paths)

    def untracked_read(self) -> set[Path]:
        """Return the copied entries that the runs have read, as the files' access times show."""
        keeps_no_times = os.statvfs(self.tree).f_flag & getattr(os, "ST_NOATIME", 0)
        return {
            name
            for name in self.untracked.copied - self.without
            # A trainer that asks git for its status reads every .gitignore.
            if any(
                keeps_no_times or path.stat().st_atime
                for path in files_in(self.tree / name)
                if path.name != ".gitignore"
            )
        }

    def _mirrored(self, path: Path) -> Path:
        return self.folder / "files" / path.relative_to("/")

    def _mirror_surroundings(self) -> None:
        """Make folders of links, so that ../data leads where it did, and a new cache in one of them stays here."""
        home, temporary = Path.home().resolve(), Path(tempfile.gettempdir()).resolve()
        wanted = [self.root.parent, home / ".cache", temporary]
        folders = {
            part for folder in wanted for part in [folder, *folder.parents] if not part.is_relative_to(self.root)
        }
        for folder in sorted(folders):
            self._mirrored(folder).mkdir()
            with suppress(OSError):
                for child in set(folder.iterdir()) - folders - {self.root}:
                    self._mirrored(child).symlink_to(child)
        self.tree.mkdir()
        # The path of a socket in there must be short.
        (self.folder / "tmp").symlink_to(self._mirrored(temporary))

    def _copy(self, name: Path, left_out: Collection[Path]) -> None:
        source, target = self.root / name, self.tree / name
        is_gits = name.name == ".git" and self.untracked.entries.isdisjoint(name.parents)
        if name in left_out or is_gits or _is_disposable(source):
            return
        with suppress(FileNotFoundError):  # A log may vanish while we copy.
            if source.is_symlink():
                target.symlink_to(self.moved_text(str(source.readlink())))
            elif self._is_too_large(name) or not os.access(source, os.R_OK):
                target.symlink_to(self._original / name)
            elif source.is_dir():
                target.mkdir(exist_ok=True)
                children = list(source.iterdir())
                for child in children:
                    self._copy(name / child.name, left_out)
                if self.is_base and children and name.parts and not any(target.iterdir()):
                    target.rmdir()  # The change adds this folder.
            elif source.is_file():
                shutil.copy(source, target)
                os.utime(target, ns=(0, source.stat().st_mtime_ns))

    def _is_too_large(self, name: Path) -> bool:
        if name in self.untracked.entries:
            return name not in self.untracked.copied
        path = self.root / name
        return path.is_file() and path.stat().st_size > COPIED_BYTES / 8 and name not in self.repository.changed

    def _variables(self, run: Run, inherited: Mapping[str, str | None]) -> dict[str, str]:
        """Return the variables that differ from those which the run would get anyway."""
        ours = {name: value for name, value in {**os.environ, **inherited}.items() if value is not None}
        # The launch sets these itself.
        ours = {name: ours[name] for name in ours.keys() - {"PWD", "ACCURACY_PYTHON", "ACCURACY_LOG_DIR"}}
        wanted = ours | {"TMPDIR": str(self.folder / "tmp")}
        if not self.view:
            wanted["HOME"] = str(self._mirrored(Path.home().resolve()))
        # In this project's own repository, or one that holds a copy, the built-in workloads are the code under test.
        if (self.moved(PACKAGE) / "workloads").is_dir():
            wanted["ACCURACY_PACKAGE"] = str(PACKAGE)
        wanted = {name: self.moved_text(value) for name, value in (wanted | run.spec.env).items()}
        wanted = with_hook(wanted, Path(side_hook.__file__)) | {
            side_hook.SETTINGS_VARIABLE: str(self.folder / "settings.json"),
            JOIN_VARIABLE: self._holder,
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }
        return {name: value for name, value in wanted.items() if name in run.spec.env or ours.get(name) != value}

    def _as_seen_by_us(self, cwd: Path, pattern: str) -> str:
        """Logs that a run writes outside its copy are found only in its namespace."""
        pattern = self.moved_text(pattern)
        path = Path(os.path.realpath(cwd / pattern))
        if not self.view or path.is_relative_to(self.folder):
            return pattern
        return self.view + str(self._original / path.relative_to(self.root) if path.is_relative_to(self.root) else path)


def files_in(path: Path) -> Iterator[Path]:
    """Yield a file, or all files below a folder. Links are not followed."""
    if path.is_symlink() or _is_disposable(path):
        return
    if path.is_file():
        yield path
    elif path.is_dir() and os.access(path, os.R_OK):
        for child in path.iterdir():
            yield from files_in(child)


def _size(path: Path) -> int:
    """Counting stops as soon as the entry is known to be too large to copy."""
    total = 0
    with suppress(FileNotFoundError):
        for count, file in enumerate(files_in(path)):
            total += file.stat().st_size
            if total > COPIED_BYTES or count >= COPIED_FILES:
                return COPIED_BYTES + 1
    return total


def _is_disposable(path: Path) -> bool:
    """Bytecode, which may be that of the other side's module, or a folder that a command of ours made."""
    return path.name == "__pycache__" or os.path.lexists(path / MARKER)
