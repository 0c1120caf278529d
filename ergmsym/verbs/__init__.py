"""One module a public function; each picks the route to its answer."""
