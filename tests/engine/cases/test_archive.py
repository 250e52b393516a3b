import contextlib
import errno
import json
import os
import signal
import sys
import time
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.cases import archive
from engine.cases.archive import lock_case, read_case, unlock_case, validate_replaceable, write_case
from engine.cases.case import FORMAT_VERSION, Case, Person, Photo
from engine.errors import UserError
from engine.io.hashing import hash_bytes

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and setrlimit")


@pytest.fixture
def case_path(tmp_path):
    return tmp_path / "a.likeness"


def create_small_case(person_name, file_size=2000):
    content = np.random.default_rng(0).bytes(file_size)
    photo = Photo(file_digest=hash_bytes(content), name="a.jpg")
    return Case(person=Person(name=person_name), photos=(photo,)), {photo.file_digest: content}


def write_raw_case(path, index, files):
    with zipfile.ZipFile(path, "w") as zip_file:
        zip_file.writestr("case.json", json.dumps(index))
        for digest, content in files.items():
            zip_file.writestr(f"files/{digest}", content)


def test_case_round_trips(pinned_case, case_path):
    write_case(case_path, *pinned_case)
    assert read_case(case_path) == pinned_case


def test_unreadable_case_is_reported_and_not_replaceable(case_path):
    case, files = create_small_case("A")

    write_case(case_path, case.copy_with(format=FORMAT_VERSION + 1), files)
    with pytest.raises(UserError, match=r"newer Likeness.*not replaced"):
        validate_replaceable(case_path)

    write_case(case_path, case, dict.fromkeys(files, b"other content"))
    with pytest.raises(UserError, match=r"damaged.*not replaced"):
        validate_replaceable(case_path)

    case_path.write_bytes(case_path.read_bytes()[:-40])
    with pytest.raises(UserError, match=r"damaged.*not replaced"):
        validate_replaceable(case_path)


def test_newer_format_with_unknown_keys_is_reported_as_newer(case_path):
    write_raw_case(case_path, {"format": FORMAT_VERSION + 1, "unknown": 1}, {})
    with pytest.raises(UserError, match="newer Likeness"):
        read_case(case_path)


@pytest.mark.parametrize(
    ("object_path", "key"),
    [
        ((), "unknown"),
        (("person",), "unknown"),
        (("person",), "birth_date"),
        (("photos", 0, "treatment"), "unknown"),
        (("pins", 0, "look"), "unknown"),
        (("pins", 0, "look"), "body_weight"),
        (("pins", 0, "look", "presentation"), "unknown"),
    ],
)
def test_unknown_key_or_python_field_name_is_rejected(pinned_case, case_path, object_path, key):
    case, files = pinned_case
    index = case.model_dump(mode="json")
    index["pins"][0]["look"]["presentation"] = {"strength": 1.0}
    write_raw_case(case_path, index, files)
    read_case(case_path)

    reduce(getitem, object_path, index)[key] = "1"
    write_raw_case(case_path, index, files)
    with pytest.raises(UserError, match="damaged"):
        read_case(case_path)


def test_case_over_size_limit_is_rejected(case_path, monkeypatch):
    write_case(case_path, *create_small_case("A"))
    monkeypatch.setattr(archive, "MAX_CASE_MEGABYTES", 0.001)
    with pytest.raises(UserError, match="unpacks to over"):
        read_case(case_path)


def test_file_reference_that_is_not_a_digest_is_rejected(case_path):
    index = {"format": 1, "photos": [{"file": "../x", "name": ""}]}
    write_raw_case(case_path, index, {"../x": ""})
    with pytest.raises(UserError, match="damaged"):
        read_case(case_path)


@given(st.integers(0, 10_000))
def test_corrupt_byte_gives_same_case_or_user_error(tmp_path_factory, seed):
    path = tmp_path_factory.getbasetemp() / "corrupt.likeness"
    expected = create_small_case("A", file_size=20)
    write_case(path, *expected)
    rng = np.random.default_rng(seed)
    content = bytearray(path.read_bytes())
    content[rng.integers(len(content))] = rng.integers(256)
    path.write_bytes(content)
    with contextlib.suppress(UserError):
        assert read_case(path) == expected


def test_case_lock_is_exclusive_and_leaves_no_file(case_path):
    lock = lock_case(case_path)
    with pytest.raises(UserError, match="another window"):
        lock_case(case_path)
    unlock_case(lock)
    unlock_case(lock_case(case_path))
    assert not list(case_path.parent.iterdir())


@linux_only
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_sigkill_during_write_leaves_a_complete_case(case_path):
    versions = [create_small_case(name, file_size=300_000) for name in "AB"]
    write_case(case_path, *versions[0])
    for delay in np.random.default_rng(0).uniform(0, 0.01, 200):
        read_descriptor, write_descriptor = os.pipe()
        child_pid = os.fork()
        if child_pid == 0:
            try:
                os.write(write_descriptor, b".")
                for version in versions * 1000:
                    write_case(case_path, *version)
            finally:
                os._exit(0)
        os.read(read_descriptor, 1)
        time.sleep(delay)
        os.kill(child_pid, signal.SIGKILL)
        os.waitpid(child_pid, 0)
        os.close(read_descriptor)
        os.close(write_descriptor)
        assert read_case(case_path) in versions
    write_case(case_path, *versions[0])
    assert list(case_path.parent.iterdir()) == [case_path]


@linux_only
def test_full_disk_during_write_keeps_previous_case(case_path):
    import resource

    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    write_case(case_path, *create_small_case("A"))
    for size_limit in np.linspace(0, case_path.stat().st_size - 10, 200):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(size_limit), original_limits[1]))
        try:
            with pytest.raises(UserError, match="disk has room"):
                write_case(case_path, *create_small_case("B"))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
        assert read_case(case_path) == create_small_case("A")
    assert list(case_path.parent.iterdir()) == [case_path]


@linux_only
def test_lock_file_is_writable_by_other_accounts(case_path):
    lock = lock_case(case_path)
    assert Path(lock.lock_file).stat().st_mode & 0o777 == 0o666
    unlock_case(lock)


def test_inaccessible_lock_file_is_reported_as_locked(case_path, monkeypatch):
    def deny_access(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(archive.FileLock, "acquire", deny_access)
    assert not lock_case(case_path).is_locked  # Without a lock file, the directory is read-only.
    case_path.with_name(f".{case_path.name}.lock").touch()
    with pytest.raises(UserError, match="locked by another account"):
        lock_case(case_path)


@linux_only
def test_directory_is_synced_after_case_is_renamed(case_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os,
        "fsync",
        lambda descriptor: synced.append((os.fstat(descriptor).st_ino, case_path.exists())),
    )
    write_case(case_path, *create_small_case("A"))
    assert synced[-1] == (case_path.parent.stat().st_ino, True)
