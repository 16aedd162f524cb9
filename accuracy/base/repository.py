"""What git knows: the base's commit, and how the working tree differs from it. The repository is only read."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError, UsageError

# A git hook sets these, and they would lead every command to the user's repository and index.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# These features would keep state for our temporary index in the user's repository, or leave files out of it.
SETTINGS = (
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    f"core.hooksPath={os.devnull}",
)
SUBMODULE_MODE = "160000"


class GitError(AccuracyError):
    """A git command failed."""


def git(folder: Path, *args: str | Path, typed: str = "", **variables: str) -> str:
    command = ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *args]
    inherited = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}
    try:
        done = subprocess.run(
            command, cwd=folder, env=inherited | variables, input=os.fsencode(typed), capture_output=True
        )
    except FileNotFoundError as error:
        raise UsageError("--base needs git, which is not on the PATH. Install it.") from error
    if done.returncode:
        raise GitError(f"git failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


@dataclass(frozen=True)
class Module:
    """The repository itself, or one of the base's submodules."""

    # Like all names here, these start at the top of the working tree.
    place: Path
    files: frozenset[Path]
    git_dir: Path
    # The base's commit.
    commit: str


class Repository:
    def __init__(self, root: Path, ref: str, scratch: Path) -> None:
        self.root, self._index = root, scratch / "index"
        self.commit = _commit_of(root, ref)
        self.base_name = self.commit[:12] if self.commit.startswith(ref) else f"{ref} ({self.commit[:12]})"
        self._modules = list(self._find_modules(Path(), _git_dir(root), self.commit))
        self.base_files = frozenset(name for module in self._modules for name in module.files)
        self.object_folders = [module.git_dir / "objects" for module in self._modules]
        # The tracked files that differ from the base's, or that only one side has.
        self.changed = {name for module in self._modules for name in self._changed_in(module)}
        self.changed -= {module.place for module in self._modules}

    def untracked(self, option: str) -> list[Path]:
        in_use = [module.place for module in self._modules if self._is_in_use(module.place)]
        return [
            place / name
            for place in in_use
            for name in _listed(self.root / place, "ls-files", "-z", "--others", option)
        ]

    def commits_missing_here(self) -> int:
        """Count the base's commits that the working tree lacks. A shallow clone cannot tell."""
        with suppress(GitError):
            if not _is_shallow(self.root):
                return int(git(self.root, "rev-list", "--count", f"HEAD..{self.commit}"))
        return 0

    def is_cloned_at(self, folder: Path) -> bool:
        """Whether a folder is the top of another checkout of this repository."""
        head = _resolve(folder, "HEAD") if (folder / ".git").exists() else None
        return bool(head and (_resolve(self.root, head) or _resolve(folder, self.commit)))

    def clone_into(self, tree: Path, at_base: bool) -> None:
        """Many trainers ask git for their commit or version. So each side gets a clone, which borrows our objects."""
        for module in self._modules:
            target = tree / module.place
            # Where this fails, as in some partial clones, a trainer that does not ask can still train.
            with suppress(GitError):
                if at_base or self._is_in_use(module.place):
                    commit = module.commit if at_base else git(self.root / module.place, "rev-parse", "HEAD")
                    git(tree, "clone", "--quiet", "--shared", "--no-checkout", "--template=", module.git_dir, target)
                    if _resolve(target, commit) is None:  # A shallow clone lends nothing.
                        git(target, "fetch", "--quiet", "--update-shallow", "origin", commit)
                    git(target, "update-ref", "--no-deref", "HEAD", commit)
                    git(target, "read-tree", commit)

    def restore_base(self, tree: Path) -> None:
        """Write the base's version of each changed file into a folder."""
        for module in self._modules:
            if names := [name.relative_to(module.place) for name in self.changed & module.files]:
                target = tree / module.place
                target.mkdir(parents=True, exist_ok=True)
                self._index.unlink(missing_ok=True)
                variables = {
                    "GIT_DIR": str(module.git_dir),
                    "GIT_WORK_TREE": str(target),
                    "GIT_INDEX_FILE": str(self._index),
                }
                git(target, "read-tree", module.commit, **variables)
                checkout = [*self._lfs_settings(), "checkout-index", "--force", "-z", "--stdin"]
                git(
                    target,
                    *checkout,
                    typed="".join(f"{name}\0" for name in names),
                    GIT_LFS_SKIP_SMUDGE="0",
                    **variables,
                )

    def _lfs_settings(self) -> Sequence[str]:
        """After `git lfs install --skip-smudge`, a checkout would leave a pointer in place of each large file."""
        skips = "--skip" in git(self.root, "config", "--default", "", "filter.lfs.process")
        return ["-c", "filter.lfs.process=git-lfs filter-process"] if skips else []

    def _is_in_use(self, place: Path) -> bool:
        return (self.root / place / ".git").exists()

    def _changed_in(self, module: Module) -> Sequence[Path]:
        if not self._is_in_use(module.place):
            return list(module.files)
        # `git diff` refreshes the index, so it gets a copy.
        shutil.copy2(module.git_dir / "index", self._index)
        diff = ["diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", module.commit, "--"]
        return [
            module.place / name for name in _listed(self.root / module.place, *diff, GIT_INDEX_FILE=str(self._index))
        ]

    def _find_modules(self, place: Path, git_dir: Path, commit: str) -> Iterator[Module]:
        where = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(self.root)}
        entries = [line.split("\t", 1) for line in _listed(self.root, "ls-tree", "-r", "-z", commit, **where)]
        submodules = {name: entry.split()[2] for entry, name in entries if entry.startswith(SUBMODULE_MODE)}
        yield Module(place, frozenset(place / name for _, name in entries if name not in submodules), git_dir, commit)
        for name, pinned in submodules.items():
            is_in_use = self._is_in_use(place / name)
            # Git keeps the repository of a submodule that the change has removed.
            own = _git_dir(self.root / place / name) if is_in_use else git_dir / "modules" / name
            if _resolve(self.root, pinned, **where | {"GIT_DIR": str(own)}):
                yield from self._find_modules(place / name, own, pinned)
            elif is_in_use:
                raise UsageError(
                    f"the base has the submodule {name} at {pinned[:12]}, which this clone lacks. "
                    f"Run `git fetch origin {pinned}` in {self.root / place / name}."
                )


def _commit_of(root: Path, ref: str) -> str:
    if commit := _resolve(root, ref):
        return commit
    if _resolve(root, f"origin/{ref}"):
        remedy = f"Did you mean origin/{ref}?"
    elif _is_shallow(root):
        remedy = (
            "This clone is shallow. Fetch the base, as in `git fetch --depth 1 origin main`, and say "
            "--base FETCH_HEAD; or give actions/checkout a larger fetch-depth."
        )
    else:
        remedy = "Name a branch, tag or commit, and fetch it if it is new."
    raise UsageError(f"--base {ref} is no commit in {root}. {remedy}")


def _resolve(folder: Path, ref: str, **variables: str) -> str | None:
    with suppress(GitError):
        return git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", **variables)
    return None


def _git_dir(folder: Path) -> Path:
    return Path(git(folder, "rev-parse", "--absolute-git-dir"))


def _is_shallow(folder: Path) -> bool:
    return git(folder, "rev-parse", "--is-shallow-repository") == "true"


def _listed(folder: Path, *args: str, **variables: str) -> list[str]:
    return git(folder, *args, **variables).split("\0")[:-1]
