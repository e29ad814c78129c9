"""Read numbers, money, times and addresses into the shapes that Duckling gives them."""
