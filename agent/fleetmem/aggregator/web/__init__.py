"""The status page. `guard` lets a request in, and `app` hands it to a module in `pages`."""
