import pytest

from capdrill.claims.files import read_claims


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.md", naming=None):
        (tmp_path / name).write_text(text)
        return read_claims([tmp_path / name], naming)

    return read
