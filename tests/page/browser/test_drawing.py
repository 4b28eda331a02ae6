"""The layout as the browser draws it, at any size and with any names."""

import pytest

from tests.page.browser.support import (
    card,
    cards,
    drawing_problems,
    heading,
    is_in_view,
    listed,
    row,
    rows,
    search,
)
from tests.page.workspaces import model, page_of, write_project, write_random

MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;$& #?=%2F+"
_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
      byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const texts = document.querySelectorAll("b, small, p, dt, a, .badge, .name, button");
  const ratios = [...texts].map((each) => {
    const [text, ground] = [[getComputedStyle(each).color], behind(each)].map(luminance);
    return Math.max(text / ground, ground / text);
  });
  return [Math.min(...ratios), luminance(behind(document.body))];
}"""


@pytest.mark.parametrize("width", [320, 390, 600, 759, 760, 800, 850, 1024, 1400])
def test_nothing_overlaps_at_any_width(visit, shop, shop_change, width):
    for content, address in [
        (shop, "#classified=1"),
        (shop_change, ""),
        (shop, "#node=checkout/order_changes&column=after"),
    ]:
        page = visit(content, address, width=width)
        assert drawing_problems(page) == []
    assert all(is_in_view(page, card(page, name)) for name in cards(page, ".lit"))
    # On a narrow screen, the search has a line of its own.
    assert page.locator("header").bounding_box()["height"] < (60 if width >= 760 else 110)


def test_long_project_names_leave_the_header_one_bar(visit, tmp_path):
    for name in "customer_master_data", "regulatory_reporting", "payments_and_settlement":
        write_project(tmp_path / "p" / name, name)
    page = visit(page_of(tmp_path / "p"), width=760)
    assert page.locator("header").bounding_box()["height"] < 60
    assert drawing_problems(page) == []


def test_the_check_of_the_drawing_can_fail(visit, shop):
    page = visit(shop)
    card(page, "orders").evaluate("card => { card.style.translate = '150px 30px' }")
    card(page, "sales").evaluate("card => { card.style.cssText += 'min-width: 0; width: 30px' }")
    problems = " ".join(drawing_problems(page))
    for kind in "overlaps", "is cut", "passes behind", "ends at no card":
        assert kind in problems


@pytest.mark.parametrize("seed", range(3))
def test_nothing_overlaps_in_random_projects(visit, tmp_path, seed):
    page = visit(page_of(write_random(tmp_path / "p", 3, 14, seed)))
    assert page.locator(".card").count() == 45
    assert drawing_problems(page) == []
    page.get_by_role("switch").click()
    assert drawing_problems(page) == []


def test_edges_that_need_not_cross_do_not(visit, tmp_path):
    sources = [{"name": name, "topic": name} for name in "abc"]
    reads = {"x": "ac", "y": "b", "z": "a"}
    exposures = [
        {"name": name, "type": "api", "consumes": [{"source": each} for each in inputs]}
        for name, inputs in reads.items()
    ]
    page = visit(page_of(write_project(tmp_path / "p", "p", sources=sources, exposures=exposures)))
    top = {name: card(page, name).bounding_box()["y"] for name in cards(page)}
    edges = [(top[source], top[name]) for name, inputs in reads.items() for source in inputs]
    assert not any(a < c and b > d for a, b in edges for c, d in edges)


def test_of_2000_models_the_neighbourhood_is_drawn(visit, tmp_path):
    page = visit(page_of(write_random(tmp_path / "p", 20, 100)))
    assert "30 of 2,020 cards" in page.get_by_role("status").text_content()
    assert search(page, "email team_7_model_40") == ["email"]
    page.keyboard.press("Enter")
    assert is_in_view(page, card(page, "team_7_model_40"))
    assert drawing_problems(page) == []
    # What is not drawn is counted, and the panel lists it.
    for _ in range(page.get_by_role("button", name="Show all").count()):
        page.get_by_role("button", name="Show all").first.click()
    on_path = len(listed(page, "Comes from") + listed(page, "Goes to")) + 1
    assert f"{on_path - len(cards(page))} more are lit" in page.get_by_role("status").text_content()


def test_a_wide_topic_shows_the_column_that_is_asked_for_and_few_lines(visit, tmp_path):
    columns = [{"name": f"c{n}", "type": "INT", "classification": "sensitive"} for n in range(100)]
    sources = [{"name": "raw", "topic": "raw", "columns": columns}]
    models = [model("copy", 'SELECT * FROM {{ source("raw") }}')]
    content = page_of(write_project(tmp_path / "p", "p", sources=sources, models=models))
    page = visit(content, "#node=p/raw&column=c99", width=390)
    assert is_in_view(page, row(page, "raw", "c99"))
    page = visit(content, "#classified=1")
    assert (len(rows(page)), page.locator("#world .edge.protected").count()) == (200, 1)


def test_markup_and_long_names_stay_text(visit, tmp_path):
    long, column = "a_very_long_name" * 6 + "W" * 80, "<b>é&=#"
    source = {
        "name": MARKUP,
        "topic": MARKUP,
        **dict.fromkeys(["description", "owner"], MARKUP),
        "tags": [MARKUP],
        "columns": [
            {"name": each, "type": "INT", "description": MARKUP} for each in (column, long)
        ],
    }
    sections = {
        "sources": [source],
        "models": [model(long, f'SELECT * FROM {{{{ source("{MARKUP}") }}}}')],
        "exposures": [{"name": "x", "type": "api", "url": "javascript:alert(1)"}],
    }
    page = visit(page_of(write_project(tmp_path / "p", MARKUP, **sections)), width=390)
    assert page.title() == f"Lineage of {MARKUP}"
    for query in "<img", "<B>e", "a_very":
        name = search(page, query)[0]
        page.keyboard.press("Enter")
        page.reload()
        assert heading(page) == name in (MARKUP, column, long)
        assert page.locator("img").count() == 0
        assert drawing_problems(page) == []
    search(page, "x")
    page.keyboard.press("Enter")
    assert page.locator("a:not([href^='#'])").count() == 0


def test_an_empty_project_says_so(visit, tmp_path):
    page = visit(page_of(write_project(tmp_path / "p", "p")))
    page.get_by_role("button", name="Fit").click()
    page.get_by_role("switch").click()
    assert "no source" in page.get_by_role("status").text_content()
    assert rows(page) == set()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(visit, shop, scheme):
    page = visit(shop, "#node=checkout/paid_orders&column=email&classified=1", color_scheme=scheme)
    contrast, ground = page.evaluate(_CONTRAST)
    assert contrast >= 4.5
    assert (ground > 0.5) == (scheme == "light")


def test_the_policy_refuses_a_request(visit, shop, problems, tmp_path):
    page, script = visit(shop), tmp_path / "other.js"
    script.write_text("")
    directive = page.evaluate(
        """src => new Promise((done) => {
          addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
          const script = Object.assign(document.createElement("script"), { src, onload: done });
          document.body.append(script);
        })""",
        script.as_uri(),
    )
    assert directive == "script-src-elem"
    page.goto("about:blank")  # By then, every message has arrived.
    assert any("Content Security Policy" in each for each in problems)
    problems.clear()
