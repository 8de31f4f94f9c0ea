"""Sphinx's settings for `make docs`."""

import re
import warnings
from typing import Any

from sphinx.ext.autodoc.mock import mock

import echocast

# The build does without PyTorch. Signatures, and annotations such as `Tensor | None`, need a class.
with mock(["torch"]):
    import torch.nn

    torch.nn.Module = torch.Tensor = torch.device = torch.dtype = type("Stand-in", (), {})
    import echocast.torch

# The tutorials show their warnings, but not the paths of the machine that ran them.
warnings.formatwarning = lambda message, category, *place: f"{category.__name__}: {message}\n"

project = "echocast"
release = echocast.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["theme", "tutorials"]
templates_path = ["theme"]
default_role = "code"
smartquotes_action = "D"  # dashes only, as values such as "auto" are copied into code
myst_heading_anchors = 4

autodoc_member_order = "groupwise"
autodoc_typehints = "none"
napoleon_use_param = False  # arguments that share a description stay together
napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "tutorials",
    "gallery_dirs": "generated/tutorials",
    "filename_pattern": r"\.py",
    "within_subsection_order": "FileNameSortKey",
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
    "image_srcset": ["2x"],
}

html_theme = "furo"
html_title = f"echocast {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["theme/site.css"]
html_css_files = ["site.css"]


def link_to_pages(app: Any, *arguments: Any) -> None:
    """Points links to files of the repository at the pages that are made from them."""
    source = arguments[-1]
    text = re.sub(r"\]\((\.\./)?CHANGELOG\.md", "](changelog.md", source[0])
    text = text.replace("](../README.md", "](index.md")
    source[0] = re.sub(r"\]\((?:docs/)?(tutorials/\w+)\.py\)", r"](generated/\1.rst)", text)


def skip_member(app: Any, what: str, name: str, member: Any, *others: Any) -> bool | None:
    """Leaves out other libraries' methods, and properties with no docstring of their own."""
    if isinstance(member, property):
        member = member.fget
        if not member.__doc__:
            return True
    home = getattr(member, "__module__", None) or ""
    return True if callable(member) and not home.startswith("echocast") else None


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", skip_member)
    app.connect("source-read", link_to_pages)
    app.connect("include-read", link_to_pages)
