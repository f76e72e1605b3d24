import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CODE = ("annotation", "benchmarks", "docker", "newsroom", "ranking", "templates")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_that_the_readme_leads_to_arrives():
    pages = [ROOT / "README.md"]
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"
            if target.suffix == ".md" and target not in pages:
                pages.append(target)
    assert ROOT / "docs" / "operating.md" in pages


def test_every_page_that_the_code_names_exists():
    files = [path for folder in CODE for kind in ("py", "html", "yaml") for path in (ROOT / folder).rglob(f"*.{kind}")]
    named = {name for path in files for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text())}
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()
