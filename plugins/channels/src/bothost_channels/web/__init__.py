"""The web chat: a page, a widget that frames it, and the routes that the page calls."""
