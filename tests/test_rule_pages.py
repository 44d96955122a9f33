from pathlib import Path

from cylint.output.rule_pages import pages, write_pages

PAGES = Path(__file__).parents[1] / "docs" / "rules"


def test_pages_are_not_stale():
    committed = {path.name: path.read_text("utf-8") for path in PAGES.glob("*.md")}
    assert committed == pages(), "run `python -m cylint.output.rule_pages docs/rules`"


def test_writing_removes_only_pages_of_rules_that_are_gone(tmp_path):
    (tmp_path / "gone.md").write_text(pages()["syntax-error.md"])
    (tmp_path / "notes.md").write_text("mine")
    write_pages(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*pages(), "notes.md"}
    assert "```cython\ncdef int area(int side)\n" in (tmp_path / "syntax-error.md").read_text()
