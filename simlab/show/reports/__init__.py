"""Reports in HTML, Markdown and LaTeX, and paper files."""
