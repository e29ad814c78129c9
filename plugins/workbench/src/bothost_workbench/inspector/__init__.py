"""The page that shows why the bot answered as it did."""
