"""The explorer and the user study: widgets for JupyterLab, and a static page."""
