"""The manual builds as a site that has no broken link, and that looks as it does on GitHub."""

import html
import re

import pytest
import yaml
from markdown_it import MarkdownIt

from scripts.site import SETTINGS, SiteError, build
from tests.support.lab import ROOT
from tests.support.manual import PAGES

pytestmark = pytest.mark.xdist_group("site")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("site"))


def article(site, page):
    path = "index.html" if page == "README.md" else page.removesuffix(".md") + ".html"
    return re.search(r"<article.*</article>", (site / path).read_text(), re.DOTALL)[0]


def structure(text):
    return {tag: len(re.findall(f"<{tag}[ >]", text)) for tag in ("h2", "h3", "ul", "ol", "li", "tr", "pre", "code")}


def test_each_page_has_the_lists_tables_and_code_that_github_would_show(site):
    """Python-Markdown needs a blank line before a list or a table, and four spaces of indentation inside a list."""
    github = MarkdownIt("commonmark").enable("table")
    on_github, on_site = {}, {}
    for page in PAGES:
        name = page.relative_to(ROOT).as_posix()
        on_github[name], on_site[name] = structure(github.render(page.read_text())), structure(article(site, name))
    assert on_site == on_github


def test_no_page_loads_anything_from_another_host(site):
    loaded = set()
    for page in site.rglob("*.html"):
        loaded.update(re.findall(r'<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)="([^"]+)"', page.read_text()))
    assert any(address.endswith(".js") for address in loaded)
    assert [address for address in loaded if "//" in address] == []


def test_the_search_index_has_the_pages_and_not_the_example_files(site):
    index = (site / "search.json").read_text()
    assert "docs/manifest.html#sourcesread" in index
    assert (site / "examples/shop/vault.yaml.html").exists()
    assert '"examples/shop/vault.yaml.html' not in index


def small_repository(directory, readme, **pages):
    settings = yaml.safe_load((ROOT / SETTINGS).read_text()) | {"nav": ["README.md"], "extra_css": []}
    files = {"README.md": readme, SETTINGS: yaml.safe_dump(settings), "example/vault.yaml": "name: <shop>\n"}
    for name, text in (files | {f"docs/{name}.md": text for name, text in pages.items()}).items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def test_anchors_are_githubs_and_a_link_to_a_folder_shows_its_files(tmp_path):
    anchors = {
        "`sources[].read`": "sourcesread",
        "Airflow's tasks & `--no-ddl`": "airflows-tasks----no-ddl",
        "0.3.0: größer, `seen_<source>`": "030-größer-seen_source",
        "Limits": "limits",
        "[Limits](#limits)": "limits-1",
    }
    readme = "".join(f"## {heading}\n\n[here](#{anchor})\n\n" for heading, anchor in anchors.items())
    readme += "[An example](example/), `[no](link)`\n\n| Sign |\n|---|\n| `a\\|b` |\n"
    site = build(small_repository(tmp_path / "repository", readme), tmp_path / "site")
    home = article(site, "README.md")
    assert re.findall('<h2 id="(.*?)"', home) == list(anchors.values())
    assert 'href="example.html"' in home and "<code>a|b</code>" in home
    assert 'href="example/vault.yaml.html"' in article(site, "example.md")
    assert "name: <shop>" in html.unescape(re.sub("<.*?>", "", article(site, "example/vault.yaml.md")))


def test_a_broken_link_a_broken_anchor_and_a_page_outside_the_navigation_fail_the_build(tmp_path):
    readme = "# Home\n\n[a](example/gone.yaml), [b](docs/stray.md#nowhere)\n"
    with pytest.raises(SiteError) as failure:
        build(small_repository(tmp_path / "repository", readme, stray="# Stray\n"), tmp_path / "site")
    assert "README.md links to example/gone.yaml" in str(failure.value)
    assert "anchor does not exist" in str(failure.value)
    assert "docs/stray.md is missing from 'nav'" in str(failure.value)


def test_the_pages_and_anchors_that_the_code_names_exist(site):
    named = set()
    for folder in ("benchmarks", "dags", "dagster_defs", "docker", "dvflow", "examples", "scripts", "sql"):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".py", ".sql", ".jinja", ".yaml", ".yml", ".html"):
                named.update(re.findall(r"\b(docs/[\w-]+\.md)(?:#([\w-]+))?", file.read_text()))
    assert named
    assert [page for page, _ in named if not (ROOT / page).exists()] == []
    assert [(page, anchor) for page, anchor in named if anchor and f'id="{anchor}"' not in article(site, page)] == []
