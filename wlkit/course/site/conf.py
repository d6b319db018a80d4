"""Sphinx's settings. Everything that a page needs is copied into the site."""

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

project = html_title = "wlkit"
author = "the wlkit project"
extensions = ["myst_nb", "sphinx-mathjax-offline", "sphinx.ext.githubpages"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4

html_theme = "sphinx_book_theme"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["from_a_folder.js", "figures.js"]
html_copy_source = html_show_copyright = html_use_index = False
html_context = {"default_mode": "auto"}
html_theme_options = {
    "home_page_in_toc": True,
    "navbar_persistent": [],  # which would be a second search box
    "use_download_button": False,  # it would offer the page's source, and not the notebook
    "use_fullscreen_button": False,
    "footer_content_items": [],
}


class SearchWithAN(SearchEnglish):
    """The method AN can be found, though the word "an" is left out of the index."""

    stopwords = frozenset(SearchEnglish.stopwords) - {"an"}

    def split(self, input: str) -> list[str]:
        return [word for word in super().split(input) if word not in ("an", "An")]


def setup(app: Sphinx) -> None:
    app.add_search_language(SearchWithAN)
