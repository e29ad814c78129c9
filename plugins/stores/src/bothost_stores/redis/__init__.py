"""Redis as a store, a lock store and a channel. Its driver loads when one of them starts."""
