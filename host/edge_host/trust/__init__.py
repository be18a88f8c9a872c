"""How far to trust the fills: the summary, trials on hidden readings, and the page."""
