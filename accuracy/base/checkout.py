"""A commit's files in a temporary folder.

`git worktree add` would leave its entry in the repository when the checker is killed. So the files are checked out
through an index of their own, and the repository never learns of them.
"""

import filecmp
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError, UsageError
from accuracy.launch.folder import MARKER

# A git hook sets these, and they would lead every command to the user's repository and index.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
SUBMODULE_MODE = "160000"
# Its input closes when the checker ends, however that happens. A worker takes some seconds more to end, and may
# write until then, so after a kill the folder is removed twice.
REMOVER = """
remove() { rm -rf -- "$0" || { chmod -R u+w -- "$0" && rm -rf -- "$0"; }; }
read -r done || { remove; sleep 10; }
remove
"""


class GitError(AccuracyError):
    """A git command failed."""


@dataclass(frozen=True)
class Repository:
    """The base's repository, or one of its submodules. The paths start at the top of the outermost."""

    place: Path
    commit: str
    files: frozenset[Path]


@dataclass(frozen=True)
class Checkout:
    ref: str
    commit: str
    # The top of the working tree, and that of the base's files.
    root: Path
    tree: Path
    # Holds the tree, and is removed with it.
    scratch: Path
    repositories: Sequence[Repository]

    @property
    def name(self) -> str:
        return self.commit[:12] if self.commit.startswith(self.ref) else f"{self.ref} ({self.commit[:12]})"

    def holds(self, path: Path) -> bool:
        """Whether a path is in the working tree. The temporary folder may lie there too, and does not count."""
        return path.resolve().is_relative_to(self.root) and not path.resolve().is_relative_to(self.scratch)

    def has(self, path: Path) -> bool:
        """Whether a file is in the base's commit, or outside the repository, and not one that was brought over."""
        if not path.is_relative_to(self.tree):
            return True
        return any(path.relative_to(self.tree) in repository.files for repository in self.repositories)

    def moved(self, path: Path) -> Path:
        """Return the base's counterpart of a path. One outside the working tree is the same for both."""
        return self.tree / path.resolve().relative_to(self.root) if self.holds(path) else path

    def moved_text(self, text: str) -> str:
        """Do the same for the absolute paths in an argument, or in a list such as PYTHONPATH."""
        return re.sub(rf"(?<![\w./-]){re.escape(str(self.root))}(?![^/:,;\s'\"])", lambda _: str(self.tree), text)

    def changed_files(self) -> list[Path]:
        """Return the tracked files that differ, from the top. Unlike `git diff`, this does not write the index."""
        changed = []
        for repository in self._in_use():
            suspects = _listed(self.root / repository.place, "diff-index", "-z", "--name-only", repository.commit, "--")
            changed += [repository.place / name for name in suspects]
        return list(filter(self._differs, changed))

    def commits_missing_here(self) -> int:
        """Count the base's commits that the working tree lacks. A shallow clone cannot tell."""
        with suppress(GitError):
            if git(self.root, "rev-parse", "--is-shallow-repository") == "false":
                return int(git(self.root, "rev-list", "--count", f"HEAD..{self.commit}"))
        return 0

    def untracked(self, *options: str) -> list[Path]:
        """Return what git does not track, from the top. A folder with nothing tracked in it is one entry."""
        return [
            place / name
            for place in (repository.place for repository in self._in_use())
            for name in _listed(self.root / place, "ls-files", "-z", "--others", "--directory", *options)
        ]

    def _in_use(self) -> list[Repository]:
        return [repository for repository in self.repositories if (self.root / repository.place / ".git").exists()]

    def _differs(self, name: Path) -> bool:
        ours, theirs = self.root / name, self.tree / name
        if ours.is_file() and theirs.is_file():
            return not filecmp.cmp(ours, theirs, shallow=False)
        return ours.is_file() or theirs.is_file()


def git(folder: Path, *args: str | Path, index: Path | None = None) -> str:
    variables = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}
    if index:
        variables["GIT_INDEX_FILE"] = str(index)
    try:
        done = subprocess.run(["git", *args], cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError as error:
        raise UsageError("--base needs git, which is not on the PATH. Install it.") from error
    if done.returncode:
        raise GitError(f"git failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def top_of(folder: Path) -> Path:
    return Path(git(folder, "rev-parse", "--show-toplevel")).resolve()


@contextmanager
def checked_out(root: Path, ref: str) -> Iterator[Checkout]:
    commit = _commit_of(root, ref)
    with _scratch_folder() as scratch:
        tree = _among_the_same_neighbours(root, scratch / "tree")
        repositories = list(_export(Path(git(root, "rev-parse", "--absolute-git-dir")), commit, root, tree, Path()))
        yield Checkout(ref, commit, root, tree, scratch, repositories)


def _commit_of(root: Path, ref: str) -> str:
    if commit := _resolved(root, ref):
        return commit
    if _resolved(root, f"origin/{ref}"):
        remedy = f"Did you mean origin/{ref}?"
    elif git(root, "rev-parse", "--is-shallow-repository") == "true":
        remedy = (
            "This clone is shallow. Fetch the base, as in `git fetch --depth 1 origin main`, and say "
            "--base FETCH_HEAD; or give actions/checkout a larger fetch-depth."
        )
    else:
        remedy = "Name a branch, tag or commit, and fetch it if it is new."
    raise UsageError(f"--base {ref} is no commit in {root}. {remedy}")


def _resolved(folder: Path, ref: str, *options: str) -> str | None:
    with suppress(GitError):
        return git(folder, *options, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    return None


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="accuracy-base-")).resolve()
    # In a session of its own, so that it outlives a kill of our whole process group.
    remover = subprocess.Popen(
        ["sh", "-c", REMOVER, folder],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        (folder / MARKER).touch()  # In case it lies in the working tree, and would be taken for the user's data.
        yield folder
    finally:
        remover.communicate(b"done\n")


def _among_the_same_neighbours(root: Path, place: Path) -> Path:
    """Make a folder for the base's files from which a path such as ../data leads where it does from the original."""
    place.mkdir()
    for folder in [*reversed(root.parents), root][1:]:
        with suppress(PermissionError):
            for neighbour in folder.parent.iterdir():
                if neighbour != folder:
                    (place / neighbour.name).symlink_to(neighbour)
        place /= folder.name
        place.mkdir()
    return place


def _export(git_dir: Path, commit: str, root: Path, tree: Path, place: Path) -> Iterator[Repository]:
    """Check out a commit and its submodules."""
    target = tree / place
    target.mkdir(parents=True, exist_ok=True)
    source = f"--git-dir={git_dir}", f"--work-tree={target}"
    _borrowing_repository(source, commit, target)
    # These would keep state for our index in the user's repository.
    settings = "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"
    checkout = "read-tree", "--reset", "-u", "--no-recurse-submodules", commit
    git(target, *source, *settings, *checkout, index=target / ".git" / "index")

    entries = [line.split("\t", 1) for line in _listed(target, *source, "ls-tree", "-r", "-z", commit)]
    yield Repository(place, commit, frozenset(place / name for _, name in entries))
    for entry, name in entries:
        mode, _, pinned = entry.split()
        if mode == SUBMODULE_MODE and (own := _submodule(git_dir, root / place, name, pinned, target)):
            yield from _export(own, pinned, root, tree, place / name)


def _borrowing_repository(source: Sequence[str], commit: str, target: Path) -> None:
    """Many trainers ask git for their commit or version. This repository answers from the original's objects."""
    own = target / ".git"
    object_format = git(target, *source, "rev-parse", "--show-object-format")
    git(target, "init", "--quiet", "--template=", f"--object-format={object_format}")
    common = target / git(target, *source, "rev-parse", "--git-common-dir")
    (own / "objects" / "info" / "alternates").write_bytes(bytes(common / "objects") + b"\n")
    if (common / "shallow").exists():
        shutil.copyfile(common / "shallow", own / "shallow")
    tags = git(target, *source, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (own / "packed-refs").write_bytes(os.fsencode(f"{tags}\n" if tags else ""))
    (own / "HEAD").write_text(f"{commit}\n")


def _submodule(parent_git_dir: Path, parent: Path, name: str, commit: str, target: Path) -> Path | None:
    """Return the repository that has a submodule's commit. One that is not checked out here stays empty there too."""
    is_in_use = (parent / name / ".git").exists()
    # Git keeps the repository of a submodule that the change has removed.
    git_dir = parent_git_dir / "modules" / name
    if is_in_use:
        git_dir = Path(git(parent / name, "rev-parse", "--absolute-git-dir"))
    if _resolved(target, commit, f"--git-dir={git_dir}", f"--work-tree={target}"):
        return git_dir
    if is_in_use:
        raise UsageError(
            f"the base has the submodule {name} at {commit[:12]}, which this clone lacks. "
            f"Run `git fetch origin {commit}` in {parent / name}."
        )
    return None


def _listed(folder: Path, *args: str) -> list[str]:
    return git(folder, *args).split("\0")[:-1]
