"""`use: ssh`. Under `path`, a host has `releases/NAME` for each release, and the link `current` to the live one.

A release is built where it will run, since a virtual environment cannot be moved. What is known of it is therefore kept
beside it: `.twiceshy/partial/NAME` becomes `.twiceshy/whole/NAME` once it is built. No other folder is deleted.
"""

import json
import os
import re
import shlex
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from hashlib import sha256
from tempfile import TemporaryFile
from typing import IO, Annotated, Literal

from activities.presets import verdicts
from activities.presets.release import NoSuchRevision, opened
from activities.presets.tool import Failed, Tool, Unfinished, main
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Guess, Service, Tooling
from twiceshy_core.config.presets.options import REVISION, Command, Text, Word, shaped
from twiceshy_core.config.presets.preset import Preset, Supplies, command, for_previous
from twiceshy_core.config.presets.repository import Repository

_SSH_OPTIONS = ("BatchMode=yes", "ConnectTimeout=15", "ServerAliveInterval=15", "RemoteCommand=none")
_LEFT_OUT = {".git", ".twiceshy"}

# Each script is a constant. Every name and command reaches it as an argument, so none is read as shell code.
_COMMON = r"""
set -u
tell() { printf 'twiceshy-watch %s %s\n' "$1" "$2"; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
trap 'tell ended yes' EXIT
cd || exit
case $1 in /*) root=$1 ;; *) root=$PWD/$1 ;; esac
shift
state=$root/.twiceshy
current=$root/current
[ -L "$current" ] || [ ! -e "$current" ] || fail "$current is not a link; move it into $root/releases, and link to it"
is_whole() { [ -f "$state/whole/$1" ] && [ -d "$root/releases/$1" ]; }
revision_of() { if is_whole "${1#releases/}"; then cat "$state/whole/${1#releases/}"; else echo "${1:+link $1}"; fi; }
lock() {
  exec 9>"$state/$1.lock"
  waited=0
  until flock -n 9; do
    [ $((waited += 1)) -le "$2" ] || fail "an earlier $1 is still running in $root after $2 seconds; end it there"
    sleep 1
  done
}
link() { ln -sfn -- "$1" "$state/link" && mv -fT "$state/link" "$2" || exit; }
# Output goes by way of a file, so that a dropped connection cannot end the command, nor a daemon hold the connection.
apart() {
  output=$(mktemp) || exit
  "$@" >"$output" 2>&1 </dev/null 9>&-
  code=$?
  cat "$output"
  rm -f "$output"
  [ $code = 0 ] || fail "$1 exited with code $code"
}
go_live() {
  echo "Linking $current to $1"  # if the connection has dropped, this ends the script ahead of the change
  link "$1" "$current"
  touch -c "$state/whole/${1#releases/}"
  shift
  cd "$current" && apart "$@" || exit
}
remove() { { chmod -R u+w "$root/releases/$1"; } 2>/dev/null; rm -rf "$root/releases/$1" && rm "$state/partial/$1"; }
"""
_CURRENT = """
[ ! -e "$root" ] || cd "$root" || exit
tell answer "$(revision_of "$(readlink "$current")")"
"""
_CHECK = """
for program in tar flock mktemp; do command -v $program >/dev/null || fail "$program is not installed"; done
while [ ! -e "$root" ]; do root=$(dirname "$root"); done
[ -d "$root" ] && [ -w "$root" ] || fail "$(id -un) has no permission to write to $root"
"""
_BEGIN = """
mkdir -p "$root/releases" "$state/whole" "$state/partial" "$state/uploads" || exit
lock reload 60
if [ -L "$current" ]; then link "$(readlink "$current")" "$state/previous"; else rm -f "$state/previous"; fi
if is_whole "$1"; then tell answer whole; fi
"""
# tar takes some archives that were cut short for whole ones, hence the size. A stalled upload holds no lock.
_BUILD = """
name=$1 revision=$2 size=$3
shift 3
upload=$(mktemp "$state/uploads/XXXXXX") || exit
cat >"$upload" && [ "$(wc -c <"$upload")" -eq "$size" ] || { rm -f "$upload"; fail "the upload was cut short"; }
exec <"$upload"
lock build 600
rm -f "$state"/uploads/*
is_whole "$name" && exit
for each in "$state"/partial/*; do [ ! -f "$each" ] || remove "${each##*/}" || exit; done
rm -f "$state/whole/$name"
printf '%s\\n' "$revision" >"$state/partial/$name" && mkdir "$root/releases/$name" && cd "$root/releases/$name" || exit
tar -xomf - || exit
[ $# = 0 ] || "$@" </dev/null 9>&- || fail "the build exited with code $?"
mv "$state/partial/$name" "$state/whole/$name"
"""
_SWITCH = """
name=$1 keep=$2
shift 2
lock reload 60
is_whole "$name" || fail "$root/releases/$name is gone; deploy again"
go_live "releases/$name" "$@"
cd "$root" || exit
previous=$(readlink "$state/previous")
[ "$previous" != "releases/$name" ] || exit 0
for each in $(ls -t "$state/whole"); do
  [ "$current" -ef "releases/$each" ] || { [ -n "$previous" ] && [ "$previous" -ef "releases/$each" ]; } && continue
  [ $((keep -= 1)) -ge 2 ] || { mv "$state/whole/$each" "$state/partial/" && remove "$each"; } || echo "$each is kept."
done
"""
_UNDO = """
wanted=$1
shift
mkdir -p "$state" && cd "$root" || exit
lock reload 60
for each in "$(readlink "$state/previous")" "$(readlink "$current")" $(ls -t "$state/whole" | sed 's|^|releases/|'); do
  if [ -d "$each" ] && [ "$(revision_of "$each")" = "$wanted" ]; then go_live "$each" "$@"; exit; fi
done
fail "$root/releases no longer has $wanted; deploy that revision again"
"""
_UNDO_FIRST = """
[ -L "$current" ] || exit 0
lock reload 60
if [ $# = 0 ]; then echo 'There is no `stop` command, so whatever was started still runs.'
else cd "$current" && apart "$@" || exit; fi
rm "$current"
"""
_LOGS = 'cd "$current" 2>/dev/null || exit 0; "$@"'
_HAS_EXITED = """
[ "$(revision_of "$(readlink "$current")")" = "$1" ] && cd "$current" || exit 0
shift
if "$@"; then tell answer yes; fi
"""
_PROBE = """
echo "current: $(readlink "$current")"
for kind in whole partial; do echo "$kind:" $(ls -t "$state/$kind" 2>/dev/null); done
df -Ph "$root" 2>/dev/null
echo "load: $(cat /proc/loadavg)"
"""


class Options(Preset):
    use: Literal["ssh"]
    host: Word
    """What you would give `ssh`, such as `deploy@{target}` or a name from your ssh config."""
    path: Annotated[Text, shaped(r"(?!~[^/])[^\x00-\x1f]*[^/~.\x00-\x1f]/?", "name a folder, such as /srv/billing")]
    """The folder on the host that holds `releases` and `current`."""
    folder: Text | None = None
    """The files to upload, such as `dist/{revision}`. With `git`, it is the config's folder by default."""
    git: Text | None = None
    """A tag or commit, such as `v{revision}`. The folder is uploaded as it was then."""
    build: Command | None = None
    """Runs on the host, in the new release's folder, before that goes live."""
    reload: Command
    """Runs on the host, in `current`, after each switch. It must also start a service that is not running."""
    stop: Command | None = None
    """Runs on the host to undo a first deployment."""
    has_exited: Command | None = None
    """Runs on the host, and exits 0 only if the service has stopped for good. The release is then undone at once."""
    logs: Command | None = None
    """Runs on the host, and prints the service's last lines."""
    keep: Annotated[Text, shaped(r"[2-9]|[1-9]\d{1,2}", "write a number from 2 to 999")] = "5"
    """How many releases a host keeps, counting the live one."""
    tool: Command = ("ssh",)

    prechecks = ("revision", "host")
    probe = ("host", "The host's releases, free disk space and load")

    def supplies(self) -> Supplies:
        if not REVISION.search(self.git or self.folder or ""):
            raise ValueError('give `git` or `folder` with {revision} in it, such as git: "v{revision}"')
        if REVISION.search(f"{self.host} {self.path}"):
            raise ValueError("leave {revision} out of `host` and `path`; each release gets its own folder")
        call = partial(command, "ssh", tool=self.tool, host=self.host, path=self.path)
        change = partial(call, revision="{revision}", reload=self.reload)
        step = {
            "about": "Uploads and builds the new revision on the host, links to it and reloads the service",
            "run": change("deploy", folder=self.folder, git=self.git, build=self.build, keep=self.keep),
            "current": call("current"),
            "undo": (*for_previous(change("undo")), *command("ssh", "undo", stop=self.stop)[2:]),
            "is_broken": self.has_exited and call("is_broken", revision="{revision}", run=self.has_exited),
        }
        return Supplies(step, {"link": call("link")}, self.logs and call("logs", run=self.logs))

    @classmethod
    def sentence(cls, call: Call) -> str:
        source = f"{call['folder'] or 'this folder'}" + (f", as of {call['git']} in Git," if call["git"] else "")
        build = f"run `{shlex.join(call.all('build'))}`, " if call.all("build") else ""
        reload = shlex.join(call.all("reload"))
        return f"upload {source} to {call['host']}:{call['path']}, {build}switch `current` and run `{reload}`"

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        """From Capistrano's settings or a systemd unit."""
        unit = repository.search(r"(?m)^\s*(ExecStart)\s*=", "*.service")
        place = repository.search(r"""(?m)^\s*set\s+:deploy_to,\s*["'](/[\w./-]*\w)/?["']""", "config/deploy.rb")
        place = place or repository.search(r"(?m)^\s*WorkingDirectory\s*=\s*(/[\w./-]*\w)/current/?\s*$", "*.service")
        if not (found := place or unit or repository.search(r"(?m)^\s*set\s+:(application)", "config/deploy.rb")):
            return None
        name = unit.source.stem.rstrip("@") if unit and re.fullmatch(r"\w[\w.@-]*", unit.source.stem) else service.name
        guesses = (
            Guess("host", "deploy@staging.example.com", "what you give `ssh`"),
            Guess("git", "{revision}", "that the revision is a tag or commit"),
            Guess("build", ["./build"], "left out, so the files run as they are", is_left_out=True),
            Guess("reload", ["sudo", "-n", "systemctl", "reload-or-restart", name], "how you reload it"),
            Guess("has_exited", ["systemctl", "is-failed", name], "how to tell that it has stopped for good"),
            Guess("logs", ["journalctl", f"--unit={name}", "--lines=100"], "where it logs"),
        )
        if place:
            return Tooling(found.source, {"use": "ssh", "path": place.value}, guesses, rank=15)
        path = Guess("path", f"/srv/{service.name}", "the service must run from `current` in it")
        return Tooling(found.source, {"use": "ssh"}, (path, *guesses), rank=5)


class Host:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._revision = call["revision"]
        # ssh keeps an option's first value, so those in `tool` win. A jump host's ssh inherits only the variable.
        words = [*call.tool, "-T", "-C", *(f"-o{each}" for each in _SSH_OPTIONS), "--", call["host"]]
        self._ssh = Tool(words, environment=os.environ | {"SSH_ASKPASS_REQUIRE": "never"})

    def current(self) -> str:
        return self._ask(_CURRENT)

    def link(self) -> str:
        return "set" if self.current() else "missing"

    def logs(self) -> None:
        self._run(Tool.show, _LOGS, *self._call.all("run"))

    def probe(self) -> None:
        self._run(Tool.show, _PROBE)

    def is_broken(self) -> str:
        has_exited = self._ask(_HAS_EXITED, self._revision, *self._call.all("run"))
        return has_exited and f"The service has exited on {self._call['host']}."

    def precheck(self) -> str:
        found = [verdicts.passed("revision"), verdicts.passed("host")]
        try:
            with self._files():
                pass
        except NoSuchRevision as failure:
            found[0] = verdicts.failed("revision", str(failure).splitlines()[0], str(failure), failure.advice)
        try:
            self._ask(_CHECK)
        except Failed as failure:
            cause = f"{self._call['host']} cannot take a release"
            found[1] = verdicts.failed("host", cause, str(failure), f"Mend that there, with `{self._login}`.")
        return json.dumps(found)

    def deploy(self) -> None:
        was_live = self.current() == self._revision
        with self._archive() as archive:
            name = self._name(archive)
            if self._ask(_BEGIN, name):
                print(f"The host already has the release {name}.", flush=True)
            else:
                size = os.fstat(archive.fileno()).st_size
                self._run(Tool.show, _BUILD, name, self._revision, str(size), *self._call.all("build"), stdin=archive)
        try:
            self._run(Tool.show, _SWITCH, name, self._call["keep"], *self._call.all("reload"))
        except Unfinished:
            if was_live:  # `current` would show no change, so no undo would follow
                self.undo()
            raise

    def undo(self) -> None:
        if self._revision:
            self._run(Tool.show, _UNDO, self._revision, *self._call.all("reload"))
        else:
            self._run(Tool.show, _UNDO_FIRST, *self._call.all("stop"))

    @contextmanager
    def _files(self) -> Iterator[list[os.DirEntry[str]]]:
        with opened(self._call) as tool:
            found = [each for each in os.scandir(tool.folder) if each.name not in _LEFT_OUT]
            if not found:
                raise NoSuchRevision(f"the revision {self._revision} has no files", "Check `folder` and `git`.")
            yield sorted(found, key=lambda each: each.name)

    @contextmanager
    def _archive(self) -> Iterator[IO[bytes]]:
        """The same files give the same bytes."""
        with TemporaryFile(buffering=0) as archive:
            try:
                with self._files() as files, tarfile.open(fileobj=archive, mode="w") as tar:
                    for each in files:
                        tar.add(each, each.name, filter=_plain)
            except OSError as error:
                raise Failed(f"error: cannot pack the revision's files: {error}") from None
            yield archive

    def _name(self, archive: IO[bytes]) -> str:
        """Other files or another build get another folder, so the live one is never written to."""
        digest = sha256(json.dumps([self._revision, self._call.all("build")]).encode())
        archive.seek(0)
        while chunk := archive.read(1 << 20):
            digest.update(chunk)
        archive.seek(0)
        return f"{re.sub(r'[^A-Za-z0-9.]', '_', self._revision)[:64]}-{digest.hexdigest()[:12]}"

    def _ask(self, script: str, *arguments: str) -> str:
        """A login may print what it likes, so the answer has a mark."""
        return "".join(self._run(Tool.ask, script, *arguments).heard("answer"))

    def _run(self, how: Callable[..., object], script: str, *arguments: str, stdin: IO[bytes] | None = None) -> Tool:
        ssh = replace(self._ssh, stdin=stdin)
        path = self._call["path"].removeprefix("~/").rstrip("/")
        try:
            how(ssh, shlex.join(["sh", "-c", _COMMON + script, "twiceshy", path, *arguments]))
        except Failed as failure:
            if ssh.heard("ended"):
                raise
            advice = f"Check that `{self._login} true` works for the worker's user, and asks nothing."
            raise Failed(f"{failure}\nssh did not finish on {self._call['host']}. {advice}".strip()) from None
        if not ssh.heard("ended"):
            raise Failed(f"error: `{self._login}` did not run the command; does the key have a forced command?")
        return ssh

    @property
    def _login(self) -> str:
        return shlex.join([*self._call.tool, self._call["host"]])


def _plain(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if _LEFT_OUT.intersection(entry.name.split("/")):
        return None
    entry.mtime = entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


if __name__ == "__main__":
    main(Host)
