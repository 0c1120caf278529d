"""One module a kind of result, whose `describe` lays it out as a document."""
