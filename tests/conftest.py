import fcntl
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support.corpus import PROJECT, SHARED, unpack_corpus  # noqa: E402
from support.running import FORK_SERVER, skip_or_fail  # noqa: E402

_EXAMPLE_COUNT = int(os.environ.get("TUNEPATCH_EXAMPLES", "120"))
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=_EXAMPLE_COUNT,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _isolate_environment(tmp_path_factory):
    """Remove the user's configuration from the environment, and start the fork server in the result."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in [name for name in os.environ if name.startswith(("DEB", "DH_", "MAKE", "QUILT_", "GIT_"))]:
            monkeypatch.delenv(name)
        for name in ("NAME", "EMAIL", "SOURCE_DATE_EPOCH", "NO_COLOR"):
            monkeypatch.delenv(name, raising=False)
        home = tmp_path_factory.mktemp("home")
        (home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = master\n"
        )
        (home / ".quiltrc").write_text("QUILT_PATCHES=debian/patches\n")
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("PYTHONPATH", str(PROJECT / "src"))
        monkeypatch.setenv("TUNEPATCH_DEBUG", "1")
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        FORK_SERVER.start_process()
        yield
        FORK_SERVER.stop_process()


@pytest.fixture(autouse=True)
def _default_to_one_job(request, monkeypatch):
    """Forking workers doubles the time of a small test. Slow tests and those with an explicit --jobs still fork."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("DEB_BUILD_OPTIONS", "parallel=1")


@pytest.fixture
def tree(tmp_path):
    """A copy of fixtures/ to edit."""
    return shutil.copytree(PROJECT / "fixtures", tmp_path / "tree")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A function that returns the directory of a corpus by name. All workers share it, so tests must not modify it."""
    run_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_directory = run_directory.parent

    def get_corpus_directory(name):
        if not (SHARED / "corpus").is_dir():
            skip_or_fail("the corpus")
        directory = run_directory / "corpus" / name
        directory.parent.mkdir(exist_ok=True)
        with open(directory.parent / f"{name}.lock", "w") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            if not directory.exists():
                # Renamed when complete, so that a failed extraction is never reused.
                unpack_corpus(name, tmp_path_factory.mktemp("unpack")).rename(directory)
        return directory

    return get_corpus_directory


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "corpus" in item.fixturenames or getattr(item.function, "is_hypothesis_test", False):
            item.add_marker(pytest.mark.slow)
