import os

import pytest

from opsherpa.tools.context import Services
from tests.support.calls import caller


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the developer's own state, pages or CANN."""
    for name in list(os.environ):
        if name.startswith(("OPSHERPA_", "ASCEND_")):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("OPSHERPA_HOME", str(folder))
    return folder


@pytest.fixture
def mount(tmp_path_factory, monkeypatch):
    """An extra knowledge folder. List it before `call`, which reads the environment."""
    folder = tmp_path_factory.mktemp("pages")
    monkeypatch.setenv("OPSHERPA_KNOWLEDGE", str(folder))
    return folder


@pytest.fixture
def call(home):
    """Calls a tool in this process, and checks the reply against its published schema."""
    return caller(Services.from_environment())


@pytest.fixture
def verdict(call):
    return lambda path, **arguments: call("ops_verdict", path=str(path), **arguments)


@pytest.fixture
def judged(verdict):
    """The costliest kernel's verdict."""
    return lambda path, **arguments: verdict(path, **arguments)["kernels"][0]
